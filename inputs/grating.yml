# The spectrum of an image.
#
#   splitbox-grating make grating.npy
#   splitbox run inputs/grating.yml

command: fft
input: grating.npy      # or FILE.h5:/dataset
output: spectrum.h5
real: true              # a real image needs only half of its modes
