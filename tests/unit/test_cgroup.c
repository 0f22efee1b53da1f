/* Runs in the build folder, where it makes a small copy of the kernel's cgroup files. */
#include <stdio.h>
#include <sys/stat.h>

#include "mpi/context/node.h"
#include "tests/unit/unit.h"

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void an_ancestor_limits_a_version_2_group(void **state)
{
    (void)state;
    mkdir("v2", 0777);
    mkdir("v2/job", 0777);
    mkdir("v2/job/step", 0777);
    put("v2/job/memory.max", "8589934592\n");
    put("v2/job/step/memory.max", "max\n");
    put("v2/self", "0::/job/step/task\n");
    assert_int_equal(sb_cgroup_memory_limit("v2/self", "v2"), 8 * SB_GIB);
    put("v2/self", "0::/\n");
    assert_int_equal(sb_cgroup_memory_limit("v2/self", "v2"), INT64_MAX);
}

static void version_1_has_a_tree_for_memory(void **state)
{
    (void)state;
    mkdir("v1", 0777);
    mkdir("v1/memory", 0777);
    mkdir("v1/memory/job", 0777);
    put("v1/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("v1/memory/job/memory.limit_in_bytes", "1048576\n");
    put("v1/self", "5:cpu,cpuacct:/other\n4:memory:/job\n0::/\n");
    assert_int_equal(sb_cgroup_memory_limit("v1/self", "v1"), SB_MIB);
    assert_int_equal(sb_cgroup_memory_limit("v1/missing", "v1"), INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ancestor_limits_a_version_2_group),
        cmocka_unit_test(version_1_has_a_tree_for_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
