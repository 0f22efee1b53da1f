# The power spectrum at z = 8 of one seed. The boxes stay in memory, and only the spectrum is written.
# It takes 9 GB on one GPU. With a job array, each task does a seed of its own:
#
#   splitbox run inputs/universe_power.yml --set seed=7
#   jobs/submit --array=1-20 jobs/run.sbatch inputs/universe_power.yml --set seed=%a

- command: ics
  hires-dim: 1024
  box-len: 1000
  seed: ${seed}
  output: ics_${seed}.h5
  temporary: true

- command: perturb
  input: ics_${seed}.h5
  redshift: 8
  output: z8_${seed}.h5
  temporary: true

- command: power
  input: z8_${seed}.h5:/density
  output: power_${seed}.h5
