# shellcheck shell=bash
# Sourced by every script for Slurm, once it has set `jobs` to this folder: reads the site's
# settings, and then turns on the shell's checks, which module systems do not all pass.

refuse() {
    echo "splitbox: $*" >&2
    exit 2
}

find_splitbox() {
    command -v splitbox || refuse "the program is not on PATH; add its folder in $site"
}

# Prints the value that the #DEFAULT line of script $1 gives to the option --$2, if any.
default_of() {
    sed -n "s/^#DEFAULT.* --$2=\([^ ]*\).*/\1/p" "$1"
}

# Prints how many GPUs a request such as "2", "a100:2" or "a100:2,v100:1" stands for.
count_gpus() {
    local part count=0
    for part in ${1//,/ }; do
        part=${part##*:}
        [[ $part =~ ^[0-9]+$ ]] || part=1
        count=$((count + part))
    done
    echo "$count"
}

site=${SPLITBOX_SITE:-${jobs:?}/site.sh}
[[ -f $site ]] || refuse "$site: no such site file"
set +eu
# shellcheck source=jobs/site.sh
. "$site"
set -euo pipefail
