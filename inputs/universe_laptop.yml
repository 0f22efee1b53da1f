# A small universe and its power spectrum: a second or two, and 200 MB, on any computer.
#
#   splitbox run inputs/universe_laptop.yml
#   splitbox-plot ics.h5 power.h5 -o universe.png

- command: ics
  hires-dim: 256        # cells a side
  lowres-dim: 64
  box-len: 300          # comoving Mpc, with no h
  seed: 1               # the same universe at any resolution, on any number of ranks
  output: ics.h5

- command: power
  input: ics.h5:/hires_density
  output: power.h5
