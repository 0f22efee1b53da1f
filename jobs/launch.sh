# shellcheck shell=bash
# Sourced by the batch scripts: `launch ARGUMENTS...` runs splitbox on the job's nodes, with one
# rank for each GPU, or as many as --ntasks or --ntasks-per-node asked for.

# shellcheck source=jobs/common.sh
. "${jobs:?}/common.sh"
splitbox=$(find_splitbox)
# The bare number of one of an array's jobs would stand for all of them.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
script=${SPLITBOX_SCRIPT:-$0}
default_gpus=${SBATCH_GPUS_PER_NODE:-$(default_of "$script" gpus-per-node)}
default_cores=$(default_of "$script" cpus-per-gpu)

# Slurm counts a restart even where the job has only gone back for its GPUs. This file tells of that.
unstarted=slurm-$job.unstarted
earlier_runs=${SLURM_RESTART_COUNT:-0}
[[ ! -e $unstarted ]] || earlier_runs=0
rm -f "$unstarted"

is_first_run() {
    ((earlier_runs == 0))
}

# Without --kill-on-bad-exit, the others could wait for a dead rank until the time limit. Without
# --export, a job submitted with --export=NONE would keep the site's modules from its ranks.
srun_options=(--kill-on-bad-exit=1 --export=ALL)

# Whether these arguments of splitbox choose the CPU, or else every step of the parameter file that
# is the first of them.
chooses_the_cpu() {
    local steps on_the_cpu
    if [[ " $*" =~ .*\ --device[=\ ]([a-z]+) ]]; then
        [[ ${BASH_REMATCH[1]} == cpu ]]
    else
        steps=$(grep -Ecs -- '^[^#]*command:' "$1") || return 1
        on_the_cpu=$(grep -Ec -- "^[^#]*device: *['\"]?cpu" "$1") || return 1
        ((on_the_cpu >= steps))
    fi
}

# Whether the job has said nothing about GPUs, not even 0, in a partition that has some.
has_left_gpus_open() {
    [[ -z ${SLURM_GPUS_ON_NODE-}${SLURM_GPUS_PER_NODE-}${SLURM_GPUS-} ]] &&
        [[ -n ${SLURM_JOB_PARTITION-} ]] && (($(count_gpus "$default_gpus") > 0)) &&
        [[ $(sinfo --noheader --partition="$SLURM_JOB_PARTITION" --format=%G) == *gpu* ]] &&
        [[ ! $(scontrol show job "$job") =~ TresPerNode=[^[:space:]]*gpu ]]
}

has_named_cores() {
    [[ -n ${SLURM_CPUS_PER_TASK-}${SLURM_CPUS_PER_GPU-} ]]
}

# Slurm changes a job only while it waits. So the job goes back into the queue, where it keeps its
# number and its other options, and takes the GPUs of the script's #DEFAULT line there.
requeue_with_default_gpus() {
    local record changes gres=gpu:$default_gpus
    local advice="name the GPUs, as with --gres=gpu:1, or give --gpus-per-node=0 to use none"
    ((${SLURM_RESTART_COUNT:-0} == 0)) || refuse "job $job has no GPU; $advice"
    record=$(scontrol show job "$job")
    [[ ! $record =~ TresPerNode=([^[:space:]]+) ]] || gres+=,${BASH_REMATCH[1]}
    changes=(Gres="$gres")
    has_named_cores || changes+=(CpusPerTres="gres:gpu:$default_cores")
    # A job that must not run twice may still go back, since it has done nothing.
    if [[ $record == *" Requeue=0"* ]]; then
        scontrol update JobId="$job" Requeue=1 || true
        changes+=(Requeue=0)
    fi

    echo "splitbox: job $job names no GPUs, so it is requeued with --gres=gpu:$default_gpus" >&2
    trap '' TERM
    scontrol requeuehold "$job" || refuse "job $job cannot be requeued; $advice"
    touch "$unstarted" || true
    scontrol update JobId="$job" "${changes[@]}" || true
    scontrol release "$job"
    exit 75
}

# srun follows SLURM_MPI_TYPE, and then the cluster's MpiDefault. Only where neither names a
# plug-in is pmix taken.
choose_mpi_plug_in() {
    local unnamed='MpiDefault *= *(none|\(null\))'
    if [[ -z ${SLURM_MPI_TYPE-} && $(scontrol show config 2>/dev/null) =~ $unnamed ]] &&
        [[ $(srun --mpi=list 2>&1) == *pmix* ]]; then
        srun_options+=(--mpi=pmix)
    fi
}

# Sets `gpus_per_node` to the number of GPUs that a step has on each node, and `gpus` to their sum. With
# --exclusive a job has more than it asked for, but its steps do not.
find_gpus() {
    local each node
    each=$(count_gpus "${SLURM_GPUS_PER_NODE-}")
    gpus_per_node=()
    if ((each == 0 && ${SLURM_GPUS_ON_NODE:-0} > 0)); then
        # No variable holds the count of --gres, or how --gpus was spread, so each node is asked.
        # shellcheck disable=SC2016 # The tasks expand them.
        each=$(srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" \
            --ntasks-per-node=1 --overcommit --mpi=none \
            /bin/sh -c 'echo "$SLURM_NODEID ${SLURM_GPUS_ON_NODE:-0}"')
        mapfile -t gpus_per_node < <(sort -n <<<"$each" | cut -d' ' -f2)
    else
        for ((node = 0; node < SLURM_JOB_NUM_NODES; node++)); do
            gpus_per_node+=("$each")
        done
    fi
    gpus=$(count_gpus "${gpus_per_node[*]}")
    # After a request for 0 GPUs, srun would reject these.
    ((gpus > 0)) || unset SLURM_GPUS SLURM_GPUS_PER_NODE SLURM_CPUS_PER_GPU
}

# Prints the job's cores on each node, one a line. Slurm abbreviates them, as in "8(x2),4".
list_cores() {
    local part count pattern='^([0-9]+)(\(x([0-9]+)\))?$' cores=${SLURM_JOB_CPUS_PER_NODE-}
    for part in ${cores//,/ }; do
        [[ $part =~ $pattern ]]
        for ((count = ${BASH_REMATCH[3]:-1}; count > 0; count--)); do
            echo "${BASH_REMATCH[1]}"
        done
    done
}

# Slurm cannot add cores to a running job, and they are not worth a second wait for the GPUs.
warn_of_few_cores() {
    local node cores
    mapfile -t cores < <(list_cores)
    for node in "${!cores[@]}"; do
        if ((cores[node] < gpus_per_node[node] * ${default_cores:-0})); then
            echo "splitbox: warning: a node has only ${cores[node]} cores for its" \
                "${gpus_per_node[node]} GPUs; give --cpus-per-gpu=$default_cores, or use" \
                "jobs/submit" >&2
            return
        fi
    done
}

# A node without GPUs gets one rank.
place_one_rank_for_each_gpu() {
    local node ranks total=0 is_even=true is_crowded=false cores names hosts=''
    mapfile -t cores < <(list_cores)
    for node in "${!gpus_per_node[@]}"; do
        ranks=$((gpus_per_node[node] > 0 ? gpus_per_node[node] : 1))
        total=$((total + ranks))
        ((gpus_per_node[node] == gpus_per_node[0])) || is_even=false
        if ((${#cores[@]} > 0 && ranks * ${SLURM_CPUS_PER_TASK:-1} > cores[node])); then
            is_crowded=true
        fi
    done
    srun_options+=(--ntasks="$total")
    if $is_even; then
        srun_options+=(--ntasks-per-node="$ranks")
    else
        mapfile -t names < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
        for node in "${!names[@]}"; do
            for ((ranks = gpus_per_node[node]; ranks > 0; ranks--)); do
                hosts+=,${names[node]}
            done
        done
        srun_options+=(--distribution=arbitrary --nodelist="${hosts#,}")
    fi
    if $is_crowded; then
        echo "splitbox: warning: sbatch reserved too few cores for $total ranks, so they share" \
            "them; give --cpus-per-gpu, or use jobs/submit" >&2
        srun_options+=(--overcommit)
    fi
}

if (($# > 0)) && ! chooses_the_cpu "$@" && has_left_gpus_open; then
    requeue_with_default_gpus
fi
choose_mpi_plug_in
find_gpus
has_named_cores || warn_of_few_cores
[[ -n ${SLURM_NTASKS-}${SLURM_NTASKS_PER_NODE-} ]] || place_one_rank_for_each_gpu
# srun does not inherit this option in Slurm 22.05.
[[ -z ${SLURM_CPUS_PER_TASK-} ]] || srun_options+=(--cpus-per-task="$SLURM_CPUS_PER_TASK")

launch() {
    srun "${srun_options[@]}" "$splitbox" "$@"
}
