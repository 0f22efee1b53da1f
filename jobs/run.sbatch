#!/usr/bin/env bash
# Runs a parameter file with one rank for each GPU:
#
#   sbatch [--nodes=N] [--gpus-per-node=G] jobs/run.sbatch FILE.yml [splitbox's options]
#
# splitbox comes from PATH. Options on the sbatch line replace those below. GPUs are asked for by
# the node, since --gpus-per-task hides them from each other and so rules out the peer transport.
#
#SBATCH --job-name=splitbox
#SBATCH --nodes=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-gpu=4
#SBATCH --time=01:00:00
set -euo pipefail

refuse() {
    echo "run.sbatch: $*" >&2
    exit 2
}

(($# > 0)) || refuse "usage: sbatch [sbatch's options] run.sbatch FILE.yml [splitbox's options]"
[[ -n ${SLURM_JOB_ID-} ]] || refuse "submit this script with sbatch"
splitbox=$(command -v splitbox) || refuse "splitbox is not on PATH; add its folder before sbatch"

gpus=${SLURM_GPUS_ON_NODE:-0}
# An --ntasks or --ntasks-per-node on the sbatch line wins.
layout=()
if [[ -z ${SLURM_NTASKS-}${SLURM_NTASKS_PER_NODE-} ]]; then
    ranks_per_node=$((gpus > 0 ? gpus : 1))
    layout=(--ntasks=$((SLURM_JOB_NUM_NODES * ranks_per_node)) --ntasks-per-node="$ranks_per_node")
fi
# After --gpus-per-node=0, srun would reject these.
((gpus > 0)) || unset SLURM_GPUS_PER_NODE SLURM_CPUS_PER_GPU

exec srun --mpi="${SLURM_MPI_TYPE:-pmix}" "${layout[@]}" "$splitbox" run "$@"
