# The edges of a stack's frames, after a known offset has been taken out, as a TIFF for ImageJ. Run
# it beside a folder "moke" of frames.
#
#   splitbox run inputs/edges.yml
#   splitbox-plot edges.h5 --item 4 -o edges.png

- command: shift
  input: moke
  output: aligned.h5
  dx: -1.5              # or, for each frame, "shifts: drift.txt"
  dy: 0.3
  interp: cubic

- command: smooth
  input: aligned.h5
  output: aligned_smoothed.h5
  sigma: 4

- command: sobel
  input: aligned_smoothed.h5
  output: edges.h5
  magnitude: l2
  scale: 0.04           # brings 16-bit gradients into the range of uint8
  dtype: uint8

- command: convert
  input: edges.h5
  output: edges.tif
