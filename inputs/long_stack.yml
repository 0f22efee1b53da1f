# A recording of any length from a microscope that drifts: measure the drift, take it out, and find
# when each pixel switches. Run it beside "frames", a folder of images or a link to one. Every step
# is a stream, so a job that is stopped loses only its last few blocks. steady.h5 takes 4 bytes a
# pixel.
#
#   splitbox run inputs/long_stack.yml      # or, with Slurm: sbatch jobs/stack.sbatch
#   splitbox-plot drift.h5 switches.h5 -o switches.png

- command: dic
  input: frames
  output: drift.h5
  min-zncc: 0.2         # what switches changes the picture

- command: shift
  input: frames
  output: steady.h5
  undo: drift.h5
  interp: cubic

- command: switchtime
  input: steady.h5
  output: switches.h5
  half-width: 5         # more frames average out more noise
  polarity: falling     # pixels get darker
  min-height: auto      # what never switches gets -1
  avalanches: true
