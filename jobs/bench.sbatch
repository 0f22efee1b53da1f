#!/usr/bin/env bash
# One benchmark with one rank for each GPU; the sweeps submit it once for each number of nodes:
#
#   sbatch [sbatch's options] jobs/bench.sbatch RESULT.json COMMAND [options of splitbox bench]
#
#DEFAULT --gpus-per-node=1 --cpus-per-gpu=4
#SBATCH --job-name=splitbox-bench
#SBATCH --mincpus=4
#SBATCH --time=00:15:00
#SBATCH --open-mode=append
set -euo pipefail

# sbatch runs a copy of this script, so Slurm is asked for the folder of the original.
: "${SLURM_JOB_ID:?submit this script with sbatch}"
jobs=${SPLITBOX_JOBS:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p' | uniq)}
# shellcheck source=jobs/launch.sh
. "$jobs/launch.sh"
(($# > 1)) || refuse "usage: sbatch [sbatch's options] bench.sbatch RESULT.json COMMAND [options]"

printed=$(launch bench "${@:2}" --json)
echo "$printed"
# MPI libraries print their warnings here too. "gpus" lets a report tell whether ranks shared one.
sed -n "/^{\"command\"/ s/}\$/, \"gpus\": $gpus}/p" <<<"$printed" >"$1"
