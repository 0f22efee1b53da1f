#include <stdlib.h>

#include "kernels/base/text.h"
#include "tests/unit/unit.h"

static void shares_cover_everything_once(void **state)
{
    (void)state;
    const int64_t totals[] = {0, 1, 3, 64, 1300, (INT64_C(1) << 40) + 7};
    for (int i = 0; i < SB_LENGTH(totals); i++) {
        for (int parts = 1; parts <= 70; parts++) {
            int64_t next = 0, largest = sb_share(totals[i], 0, parts).count;
            for (int part = 0; part < parts; part++) {
                struct sb_range share = sb_share(totals[i], part, parts);
                assert_int_equal(share.first, next);
                assert_true(share.count == largest || share.count == largest - 1);
                next += share.count;
            }
            assert_int_equal(next, totals[i]);
        }
    }
}

/* Checks that the region's elements, in C order, are `first` and those after it. */
static void assert_consecutive(const struct sb_shape *shape, const struct sb_subarray *region,
                               int64_t first)
{
    int64_t index[SB_MAX_AXES] = {0};
    do {
        int64_t flat = 0;
        for (int axis = 0; axis < shape->axes; axis++) {
            assert_true(region->start[axis] + index[axis] < shape->length[axis]);
            flat = flat * shape->length[axis] + region->start[axis] + index[axis];
        }
        assert_int_equal(flat, first++);
    } while (sb_next_index(index, region->count, region->axes));
}

static void few_regions_cover_any_run(void **state)
{
    (void)state;
    srand48(1);
    for (int trial = 0; trial < 2000; trial++) {
        struct sb_shape shape = {.axes = 1 + trial % 5};
        for (int axis = 0; axis < shape.axes; axis++)
            shape.length[axis] = 1 + lrand48() % 5;
        struct sb_range run = {.first = lrand48() % sb_shape_size(&shape)};
        run.count = 1 + lrand48() % (sb_shape_size(&shape) - run.first);

        int regions = 0;
        for (; run.count > 0; regions++) {
            struct sb_subarray region = sb_leading_subarray(&shape, run);
            assert_consecutive(&shape, &region, run.first);
            run.first += sb_subarray_size(&region);
            run.count -= sb_subarray_size(&region);
        }
        assert_int_equal(run.count, 0);
        assert_true(regions >= 1 && regions <= 2 * shape.axes - 1);
    }
}

static void sizes_do_not_wrap(void **state)
{
    (void)state;
    struct sb_shape cube = {3, {4096, 4096, 4096}};
    assert_int_equal(sb_shape_size(&cube), INT64_C(1) << 36);
    assert_string_equal(sb_position_text(&cube, (INT64_C(1) << 36) - 2).text, "[4095, 4095, 4094]");
    struct sb_shape absurd = {3, {INT64_C(1) << 32, INT64_C(1) << 32, 2}};
    assert_true(sb_shape_size(&absurd) > SB_MAX_ELEMENTS);
    absurd.length[2] = 0;
    assert_int_equal(sb_shape_size(&absurd), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_cover_everything_once),
        cmocka_unit_test(few_regions_cover_any_run),
        cmocka_unit_test(sizes_do_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
