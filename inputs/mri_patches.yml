# Training patches from the magnitude and phase of a multi-echo scan. Run it beside a folder "mri"
# with Mag.nii.gz and Phase.nii.
#
#   splitbox run inputs/mri_patches.yml
#   splitbox-plot patches.h5 --item 20 -o patches.png

- command: convert
  input: mri/Mag.nii.gz
  output: echoes.h5
  temporary: true
  phase: mri/Phase.nii
  phase-range: auto     # the least and the greatest value are -pi and pi
  axes: [2, 0, 1, 3]    # from x, y, z, echo to slice, row, column, echo

# A mask from the first echo: watershed labels the pixels that reach min-value, and leaves the
# others 0. A mask that you have already can stand in its place.
- command: convert
  input: mri/Mag.nii.gz
  output: first_echo.h5
  select: "..., 0"
  axes: [2, 0, 1]

- command: watershed
  input: first_echo.h5
  output: mask.h5
  temporary: true
  min-value: 3e-4

- command: patches
  input: echoes.h5
  output: patches.h5
  mask: mask.h5
  radius: 5
  border: drop
