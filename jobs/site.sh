# shellcheck shell=bash
# All that differs from one cluster to another. Take the # off the lines that yours needs: here, or
# in a copy that the variable SPLITBOX_SITE names.
#
# jobs/submit and the sweeps read this file before they call sbatch, and every job reads it again
# when it starts. Any of sbatch's SBATCH_* variables may be set. They replace a script's #SBATCH and
# #DEFAULT lines, and options on the command line replace them.

# export SBATCH_ACCOUNT=my-project
# export SBATCH_PARTITION=gpu
# export SBATCH_GPUS_PER_NODE=4

# One of `srun --mpi=list`. Default: the cluster's MpiDefault, or pmix if it has none.
# export SLURM_MPI_TYPE=pmix

# What splitbox was built with, and where it is.
# module load gcc cuda openmpi hdf5-parallel fftw
# export PATH=$HOME/.local/bin:$PATH
