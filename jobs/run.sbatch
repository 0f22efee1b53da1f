#!/usr/bin/env bash
# Runs a parameter file with one rank for each GPU, over as many time limits as it takes:
#
#   sbatch [--nodes=N] [--gres=gpu:G] jobs/run.sbatch FILE.yml [splitbox's options]
#
# Options on the sbatch line replace those below. The #DEFAULT line is not for sbatch, which would
# refuse --gpus or --cpus-per-task beside it. It applies where a job leaves GPUs or cores open.
#
#DEFAULT --gpus-per-node=1 --cpus-per-gpu=4
#SBATCH --job-name=splitbox
#SBATCH --mincpus=4
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# sbatch runs a copy of this script, so Slurm is asked for the folder of the original.
: "${SLURM_JOB_ID:?submit this script with sbatch}"
jobs=${SPLITBOX_JOBS:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n 's|^ *Command=\(.*\)/[^/]*\.sbatch.*|\1|p' | uniq)}
# shellcheck source=jobs/launch.sh
. "$jobs/launch.sh"
(($# > 0)) || refuse "usage: sbatch [sbatch's options] run.sbatch FILE.yml [splitbox's options]"

readonly DONE=0 REFUSED=2

# Not so once it has been cancelled, has timed out, or has been requeued by someone else.
is_running() {
    [[ $(scontrol show job "$job") == *" JobState=RUNNING "* ]]
}

# In a job array, %a in the value of a --set stands for the number of the task.
arguments=() previous=''
for word in "$@"; do
    if [[ -n ${SLURM_ARRAY_TASK_ID-} && ($previous == --set || $word == --set=*) ]]; then
        word=${word//%a/$SLURM_ARRAY_TASK_ID}
    fi
    arguments+=("$word") previous=$word
done
set -- "${arguments[@]}"

# With --overwrite, --resume would keep outputs that the first run is meant to replace.
is_first_run || set -- "$@" --resume

mark=slurm-$job.mark
rm -f "$mark"
trap 'rm -f "$mark"' EXIT
# The shell outlives a SIGTERM, so that the ranks have their time to save.
trap : TERM

status=$DONE
launch run "$@" --progress-mark "$mark" || status=$?

# A rank that dies leaves any status, so only progress tells whether another run is worth its while.
if ((status != DONE && status != REFUSED)) && is_running; then
    if [[ -e $mark ]]; then
        echo "splitbox: ended with status $status after making progress; requeueing job $job" >&2
        rm "$mark"
        scontrol requeue "$job" || exit "$status"
    else
        echo "splitbox: ended with status $status and no progress; job $job is not requeued" >&2
    fi
fi
exit "$status"
