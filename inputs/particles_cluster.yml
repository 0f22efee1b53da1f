# Third-order initial conditions of 4096^3 particles for Gadget-4. The arrays take 4.3 TB in all, so
# the job needs 64 GPUs of 80 GB. The 64 files take 3 TB. Size it on the login node, then submit it:
#
#   splitbox run inputs/particles_cluster.yml --dry-run --ranks 64 --memory 79G
#   jobs/submit jobs/particles.sbatch

command: particles
dim: 4096
box-len: 2000
redshift: 31
format: gadget
files: 64               # Gadget-4 cannot read a file of 2^31 particles or more.
output: start.hdf5
