/* The cores and the memory that the ranks of a node share. */
#ifndef SB_CONTEXT_NODE_H
#define SB_CONTEXT_NODE_H

#include "mpi/context/context.h"

/* Collective. The most threads that this rank should run: its cores, divided among the ranks that
 * may use them too. There is no such limit if OMP_NUM_THREADS is set. */
int sb_fair_threads(const struct sb_context *node);

/* The memory that the node, or this process's control group, has for programs. */
int64_t sb_node_memory(void);

/* The tightest memory limit on this process's control groups and their ancestors, or INT64_MAX.
 * `membership` is /proc/self/cgroup and `root` is /sys/fs/cgroup. */
int64_t sb_cgroup_memory_limit(const char *membership, const char *root);

#endif
