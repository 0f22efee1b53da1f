# A magnetic domain that grows over a few Kerr-microscope frames: when each pixel switches, and the
# avalanches that they switch in. Run it beside a folder "moke" of frames.
#
#   splitbox run inputs/domain_growth.yml
#   splitbox-plot domain.h5 -o domain.png

# With so few frames to average over, average over neighbouring pixels.
- command: smooth
  input: moke
  output: moke_smoothed.h5
  sigma: 3

- command: switchtime
  input: moke_smoothed.h5
  output: domain.h5
  half-width: 2         # at most a quarter of the frames
  edge: nearest         # reflect would misplace the first and the last steps
  polarity: falling     # the domain is dark
  min-height: auto      # what never switches gets -1
  avalanches: true
