# 4096^3 cells with second-order displacements. The slabs take 1 TB in all, so 16 GPUs of 80 GB; the
# outputs take 330 GB. Size it on the login node, then submit it:
#
#   splitbox run inputs/universe_cluster.yml --dry-run --ranks 16 --memory 79G
#   sbatch --nodes=4 --gpus-per-node=4 jobs/run.sbatch inputs/universe_cluster.yml

- command: ics
  hires-dim: 4096
  lowres-dim: 1024
  box-len: 2000
  lpt: 2
  # With lpt: 1, this leaves out the high-resolution box, and the job fits on one GPU. But perturb
  # needs that box.
  # fields: lowres
  output: ics.h5

- command: perturb
  input: ics.h5
  redshift: [10, 8, 6]
  output: perturbed.h5
