# domain_growth.yml for a microscope that drifts: measure the drift, take it out, and then find when
# each pixel switches. Run it beside a folder "moke" of frames.
#
#   splitbox run inputs/drifting_domain.yml
#   splitbox-plot drift.h5 steady_domain.h5 -o drift.png

- command: dic
  input: moke
  output: drift.h5
  min-zncc: 0.2         # the frames are noisy, and the domain changes the picture

- command: shift
  input: moke
  output: steady.h5
  temporary: true
  undo: drift.h5
  interp: cubic

- command: smooth
  input: steady.h5
  output: steady_smoothed.h5
  temporary: true
  sigma: 3

- command: switchtime
  input: steady_smoothed.h5
  output: steady_domain.h5
  half-width: 2
  edge: nearest
  min-height: auto
