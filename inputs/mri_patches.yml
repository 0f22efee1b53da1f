# Cuts training patches from the magnitude and the phase of a multi-echo MRI scan. The working
# folder must hold mri/Mag.nii.gz and mri/Phase.nii.
#
#   splitbox run inputs/mri_patches.yml
#   splitbox-plot patches.h5 --item 20 -o patches.png

- command: convert
  input: mri/Mag.nii.gz
  output: echoes.h5
  temporary: true
  phase: mri/Phase.nii
  phase-range: auto     # The least stored value stands for -pi, and the greatest for pi.
  axes: [2, 0, 1, 3]    # This reorders x, y, z, echo into slice, row, column, echo.

# The next two steps make a mask from the first echo. watershed gives 0 to the pixels below
# min-value, and a positive number to the others. If you have a mask, use that instead.
- command: convert
  input: mri/Mag.nii.gz
  output: first_echo.h5
  select: "..., 0"
  axes: [2, 0, 1]

- command: watershed
  input: first_echo.h5
  output: mask.h5
  temporary: true
  dims: 2               # Slice by slice is enough, since only the threshold matters.
  min-value: 3e-4

- command: patches
  input: echoes.h5
  output: patches.h5
  mask: mask.h5
  radius: 5
  border: drop
