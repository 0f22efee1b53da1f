#!/usr/bin/env bash
# Drift and switch times of a long recording, from inputs/long_stack.yml. It reads "frames" in the
# working directory, which may be a link:
#
#   jobs/submit [sbatch's options] jobs/stack.sbatch [splitbox's options, such as --polarity rising]
#
# A stream is bound by the file system and by decoding, so it gains from nodes and cores first.
#
#DEFAULT --gpus-per-node=1 --cpus-per-gpu=8
#SBATCH --job-name=splitbox-stack
#SBATCH --nodes=2
#SBATCH --mincpus=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# sbatch runs a copy of this script, so Slurm is asked for the folder of the original.
: "${SLURM_JOB_ID:?submit this script with sbatch}"
jobs=${SPLITBOX_JOBS:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p' | uniq)}
export SPLITBOX_JOBS=$jobs SPLITBOX_SCRIPT=$0
exec bash "$jobs/run.sbatch" "$jobs/../inputs/long_stack.yml" "$@"
