# Displacement and strain in a plate with a hole, from a photograph before and one under load. Run it
# beside a folder "dic".
#
#   splitbox run inputs/tensile_test.yml
#   splitbox-plot strain.h5 --limits eyy=0,2.5 -o strain.png

# The hole and the background do not move with the plate, so they are masked. Here they are what is
# dark; a mask drawn in ImageJ would do as well.
- command: smooth
  input: dic/sample12/oht_00.tiff
  output: brightness.h5
  temporary: true
  sigma: 8

- command: watershed
  input: brightness.h5
  output: bright_parts.h5
  temporary: true
  min-value: 50

- command: convert
  input: bright_parts.h5
  output: plate.h5
  dtype: bool

- command: dic
  input: dic/sample12/oht_11.tiff       # or a folder, for every step of the test
  reference: dic/sample12/oht_00.tiff
  mask: plate.h5
  output: strain.h5
  motions: affine       # the mean strain, and the start of each subset
  subset: 27            # at least three speckles across
  step: 5
  strain-window: 9      # a larger one has less noise, and rounds off peaks
