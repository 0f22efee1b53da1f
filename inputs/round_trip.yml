# Two steps in one launch: the spectrum of an image, and the image again from its spectrum.
#
#   splitbox-grating make grating.npy
#   splitbox run inputs/round_trip.yml

- command: fft
  input: grating.npy
  output: spectrum.h5
  real: true

# An inverse takes real, dims, norm and length from the run that made its input.
- command: fft
  input: spectrum.h5
  output: image.h5
  inverse: true
