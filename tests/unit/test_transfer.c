/* Pencils and bricks, between a device and files. Runs under mpirun. Each element of an array holds
 * its own index, and files are made and checked without splitbox's readers and writers. */
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <tiffio.h>
#include <unistd.h>

#include "src/base/allocation.h"
#include "src/base/failure.h"
#include "src/base/host.h"
#include "src/base/world.h"
#include "src/io/input_read.h"
#include "src/io/input_state.h"
#include "src/io/output.h"
#include "src/io/writers.h"
#include "src/run/array/transfer.h"
#include "tests/unit/lazy_device.h"
#include "tests/unit/unit.h"

enum { ITEMS = 2, PLANES = 7, ROWS = 11, ROW = 6, SIZE = ITEMS * PLANES * ROWS * ROW };
enum { CHUNK_PLANES = 3, CHUNK_ROWS = 4, LARGEST_BLOCK = 200, GAP = -1 };

static const struct sb_shape shape = {4, {ITEMS, PLANES, ROWS, ROW}};
static float whole[SIZE];

/* The ranks form a grid that differs with `trial`. Rows and planes may be padded. */
static struct sb_array cut_array(int trial)
{
    int rank = sb_world()->rank, ranks = sb_world()->ranks, grid[SB_AXES] = {1, 1, 1};
    for (int factor = 2, turn = trial; ranks > 1; factor++) {
        for (; ranks % factor == 0; ranks /= factor, turn /= SB_AXES)
            grid[turn % SB_AXES] *= factor;
    }
    struct sb_array array = {{PLANES, ROWS, ROW}, sizeof(float), .batch = ITEMS};
    struct sb_region *region = &array.region;
    for (int axis = 0; axis < SB_AXES; rank /= grid[axis++]) {
        struct sb_range own = sb_share(array.shape[axis], rank % grid[axis], grid[axis]);
        region->first[axis] = own.first;
        region->count[axis] = own.count;
    }
    region->stride[2] = 1;
    region->stride[1] = region->count[2] + lrand48() % 2;
    region->stride[0] = (region->count[1] + lrand48() % 2) * region->stride[1];
    array.distance = (region->count[0] * region->stride[0] + 1) * array.element_bytes;
    return array;
}

/* What the array's memory should hold. To be freed. */
static float *expected_memory(const struct sb_array *array)
{
    const struct sb_region *region = &array->region;
    int64_t each = array->distance / array->element_bytes;
    float *memory = sb_allocate(ITEMS * array->distance);
    for (int64_t i = 0; i < ITEMS * each; i++)
        memory[i] = GAP;
    for (int64_t i = 0; i < SIZE; i++) {
        const int64_t index[] = {i / ROW / ROWS % PLANES, i / ROW % ROWS, i % ROW};
        int64_t place = i / (SIZE / ITEMS) * each;
        bool is_own = true;
        for (int axis = 0; axis < SB_AXES; axis++) {
            int64_t inside = index[axis] - region->first[axis];
            is_own &= inside >= 0 && inside < region->count[axis];
            place += inside * region->stride[axis];
        }
        if (is_own)
            memory[place] = whole[i];
    }
    return memory;
}

struct trial {
    struct sb_array array;
    struct sb_staging staging;
    float *expected;
};

/* The memory starts as the expected one, or with GAP everywhere. */
static struct trial begin_trial(int number, bool is_filled)
{
    const struct sb_device *device = lrand48() % 2 ? lazy_device(true) : &sb_cpu;
    int64_t block = 1 + lrand48() % (lrand48() % 2 ? LARGEST_BLOCK : 2 * ROW);
    struct trial trial = {cut_array(number), {device, .buffer_bytes = block * 4}};
    trial.staging.memory = sb_allocate(sizeof *trial.staging.memory);
    int64_t bytes = ITEMS * trial.array.distance;
    float *start = expected_memory(&trial.array);
    for (int64_t i = 0; !is_filled && i < bytes / 4; i++)
        start[i] = GAP;
    trial.array.data = sb_device_allocate(device, bytes);
    sb_copy_now(device, trial.array.data, start, bytes);
    free(start);
    trial.expected = expected_memory(&trial.array);
    return trial;
}

static void end_trial(struct trial *trial)
{
    const struct sb_device *device = trial->staging.device;
    int64_t bytes = ITEMS * trial->array.distance;
    float *found = sb_allocate(bytes);
    sb_copy_now(device, found, trial->array.data, bytes);
    assert_memory_equal(found, trial->expected, bytes);
    free(found);
    free(trial->expected);
    sb_device_release(device, trial->array.data);
    sb_release_block_memory(trial->staging.memory);
    free(trial->staging.memory);
}

static void runs_are_consecutive_in_the_whole_array(void **state)
{
    (void)state;
    for (int number = 0; number < 100; number++) {
        struct trial trial = begin_trial(number, false);
        struct sb_transfer load = sb_begin_load(&trial.array, &trial.staging);
        for (struct sb_block block; sb_transfer_next(&load, &block);)
            memcpy(block.data, whole + block.elements.first, block.elements.count * 4);
        end_trial(&trial);
    }
}

static struct sb_text shared_path(const char *ending)
{
    struct sb_text path = {""};
    sb_append(&path, "transfer-%d%s", (int)sb_least_of_all(getpid()), ending);
    return path;
}

static void read_directly(const char *path, float *values)
{
    if (sb_holds_attributes(sb_writer_for(path))) {
        hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
        hid_t dataset = H5Dopen2(file, "data", H5P_DEFAULT);
        assert_true(H5Dread(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
        H5Dclose(dataset);
        H5Fclose(file);
    } else {
        FILE *file = fopen(path, "rb");
        fseek(file, 4096, SEEK_SET);
        assert_int_equal(fread(values, sizeof *values, SIZE, file), SIZE);
        fclose(file);
    }
}

static void neighbours_write_beside_each_other(void **state)
{
    (void)state;
    const char *const endings[] = {".h5", ".npy", ".tif"};
    for (int number = 0; number < 27; number++) {
        struct sb_text path = shared_path(endings[number / 9]);
        struct sb_destination destination = {0};
        sb_claim_destination(&destination, path.text, true);
        sb_clear_destination(&destination, sizeof whole);
        struct sb_output *output = sb_output_new(sb_writer_for(destination.path), &destination);
        sb_output_create(output, &(struct sb_dataset){"data", shape, SB_FLOAT32}, 1);

        struct trial trial = begin_trial(number, true);
        struct sb_transfer store = sb_begin_store(&trial.array, &trial.staging);
        struct sb_subarray region = sb_transfer_region(&store, &shape);
        for (struct sb_block block; sb_transfer_next_in_region(&store, &block);)
            sb_output_write_region(output, 0, &region, block.elements, block.data);
        end_trial(&trial);
        sb_output_commit(output);
        sb_output_close(output);
        sb_release_destination(&destination);

        float found[SIZE];
        read_directly(path.text, found);
        assert_memory_equal(found, whole, sizeof whole);
        sb_agree();
        remove(path.text);
    }
}

static void make_gzip_file(const char *path)
{
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(4, (hsize_t[]){ITEMS, PLANES, ROWS, ROW}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 4, (hsize_t[]){1, CHUNK_PLANES, CHUNK_ROWS, ROW});
    H5Pset_deflate(creation, 1);
    hid_t dataset =
        H5Dcreate2(file, "data", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, whole) >= 0);
    H5Dclose(dataset);
    H5Pclose(creation);
    H5Sclose(space);
    H5Fclose(file);
}

static void make_fortran_file(const char *path)
{
    FILE *file = fopen(path, "wb");
    fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0,
            "{'descr': '=f4', 'fortran_order': True, 'shape': (2, 7, 11, 6)}");
    for (int i = 0; i < SIZE; i++) {
        int plane = i % ITEMS * PLANES + i / ITEMS % PLANES, row = i / ITEMS / PLANES % ROWS;
        fwrite(&whole[(plane * ROWS + row) * ROW + i / (SIZE / ROW)], sizeof *whole, 1, file);
    }
    assert_int_equal(fclose(file), 0);
}

/* Each frame is one compressed strip, which can only be decoded as a whole. */
static void make_tiff_file(const char *path)
{
    TIFF *file = TIFFOpen(path, "w");
    for (int64_t frame = 0; frame < SIZE / ROWS / ROW; frame++) {
        TIFFSetField(file, TIFFTAG_IMAGEWIDTH, ROW);
        TIFFSetField(file, TIFFTAG_IMAGELENGTH, ROWS);
        TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, ROWS);
        TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, 32);
        TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
        TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
        TIFFWriteEncodedStrip(file, 0, whole + frame * ROWS * ROW, sizeof *whole * ROWS * ROW);
        assert_true(TIFFWriteDirectory(file));
    }
    TIFFClose(file);
}

/* Counts what the input asks of its file. */
static struct {
    void (*read)(struct sb_array_file *file, const struct sb_subarray *region, void *elements);
    int64_t calls, elements, frames;
} spy;

static void count_read(struct sb_array_file *file, const struct sb_subarray *region, void *elements)
{
    spy.calls++;
    spy.frames += region->count[0];
    spy.elements += sb_subarray_size(region);
    spy.read(file, region, elements);
}

/* Each rank has a file of its own, which has no name once it is open. */
static struct sb_input *open_input(void (*make)(const char *path), struct sb_index *index)
{
    char *path = sb_format("transfer-input-%d", (int)getpid());
    make(path);
    sb_index_array_file(path, SB_NO_SERIES, index);
    struct sb_input *input = sb_input_open(path, NULL, SB_NO_CHANNEL, index, SB_GIB);
    remove(path);
    free(path);
    spy.read = input->file->read;
    input->file->read = count_read;
    return input;
}

struct reading {
    struct sb_input *input;
    struct sb_transfer load;
};

static void read_blocks(void *context)
{
    struct reading *reading = context;
    struct sb_subarray region = sb_transfer_region(&reading->load, sb_input_shape(reading->input));
    for (struct sb_block block; sb_transfer_next_in_region(&reading->load, &block);) {
        sb_input_read_region(reading->input, &region, block.elements,
                             sb_transfer_read_ahead_limit(&reading->load), SB_FLOAT32, block.data);
        sb_input_require_finite_region(reading->input, &region, block.elements,
                                       (struct sb_number){SB_SINGLE}, block.data);
    }
}

static void files_are_read_ahead_within_the_region(void **state)
{
    (void)state;
    for (int is_gzip = 0; is_gzip <= 1; is_gzip++) {
        struct sb_index index = {0};
        struct sb_input *input = open_input(is_gzip ? make_gzip_file : make_fortran_file, &index);
        for (int number = 0; number < 45; number++) {
            struct trial trial = begin_trial(number, false);
            spy.calls = spy.elements = 0;
            read_blocks(&(struct reading){input, sb_begin_load(&trial.array, &trial.staging)});
            assert_true(spy.elements <= ITEMS * sb_region_size(&trial.array.region));
            /* No layer of chunks is visited twice. */
            assert_true(spy.calls <= ITEMS * (is_gzip ? sb_ceil_div(PLANES, CHUNK_PLANES) : 1));
            end_trial(&trial);
        }
        sb_input_close(input);
        sb_free_index(&index);
    }
}

static void a_frame_is_decoded_once(void **state)
{
    (void)state;
    struct sb_index index = {0};
    struct sb_input *input = open_input(make_tiff_file, &index);
    for (int number = 0; number < 45; number++) {
        struct trial trial = begin_trial(number, false);
        spy.frames = 0;
        read_blocks(&(struct reading){input, sb_begin_load(&trial.array, &trial.staging)});
        assert_true(spy.frames <= ITEMS * trial.array.region.count[0]);
        end_trial(&trial);
    }
    sb_input_close(input);
    sb_free_index(&index);
}

static void a_nan_is_named_by_its_place_in_the_file(void **state)
{
    (void)state;
    int place = ((PLANES + 5) * ROWS + 8) * ROW + 4;
    whole[place] = NAN;
    struct sb_index index = {0};
    struct sb_input *input = open_input(make_gzip_file, &index);
    whole[place] = (float)place;

    float memory[SIZE];
    struct sb_array brick = {{ITEMS * PLANES, ROWS, ROW},
                             sizeof *memory,
                             sb_dense_region((struct sb_range){PLANES + 2, 5},
                                             (struct sb_range){6, 4}, (struct sb_range){1, 5}),
                             (char *)memory,
                             .batch = 1};
    struct reading reading = {
        input, sb_begin_load(&brick, &(struct sb_staging){&sb_cpu, .buffer_bytes = 64})};
    struct sb_failure failure;
    assert_false(sb_try(read_blocks, &reading, &failure));
    assert_non_null(strstr(failure.message, "a NaN at [1, 5, 8, 4]"));
    sb_input_close(input);
    sb_free_index(&index);
}

static void nothing_to_clean_up(enum sb_exit_status status)
{
    (void)status;
}

int main(void)
{
    sb_world_start(nothing_to_clean_up);
    srand48(7 + sb_world()->rank);
    for (int i = 0; i < SIZE; i++)
        whole[i] = (float)i;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_are_consecutive_in_the_whole_array),
        cmocka_unit_test(neighbours_write_beside_each_other),
        cmocka_unit_test(files_are_read_ahead_within_the_region),
        cmocka_unit_test(a_frame_is_decoded_once),
        cmocka_unit_test(a_nan_is_named_by_its_place_in_the_file),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sb_world_stop();
    return failures;
}
