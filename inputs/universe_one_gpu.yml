# Second-order initial conditions, and the density at four redshifts: 10 GB on one GPU, and 5 GB of
# output.
#
#   splitbox run inputs/universe_one_gpu.yml

- command: ics
  hires-dim: 1024
  lowres-dim: 256
  box-len: 500
  lpt: 2
  # Planck 2018, which is also the default.
  hubble: 0.6766
  omega-m: 0.30964144
  omega-b: 0.04897468
  sigma8: 0.8102
  n-s: 0.9665
  # power-spectrum: camb_matterpower.dat    # a table in place of Eisenstein and Hu's fit
  # fixed: true                             # with a second run that is also paired: true,
  #                                         # most of the cosmic variance cancels
  output: ics.h5

- command: perturb
  input: ics.h5
  redshift: [12, 10, 8, 6]
  output: perturbed.h5

- command: power
  input: perturbed.h5:/density
  select: 2             # the third redshift
  output: power_z8.h5
