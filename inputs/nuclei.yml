# Bright nuclei, outlined and measured. Run it beside a folder "microscopy" with nuclei.tif.
#
#   splitbox run inputs/nuclei.yml
#   splitbox-plot nuclei_smoothed.h5 nuclei.h5 -o nuclei.png

- command: smooth
  input: microscopy/nuclei.tif
  output: nuclei_smoothed.h5
  sigma: 2              # about half a nucleus's radius

- command: watershed
  input: nuclei_smoothed.h5
  output: nuclei.h5
  invert: true          # a bright nucleus becomes a basin
  min-depth: 2          # a shallower dent does not split one
  min-value: 40         # the background is darker
