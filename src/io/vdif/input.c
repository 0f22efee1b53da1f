/* Reads VDIF. The header of every frame that is read is checked against the frame's place. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "src/base/allocation.h"
#include "src/base/tasks.h"
#include "src/io/vdif/format.h"
#include "src/io/vdif/layout.h"

enum { TASK_SAMPLES = 1 << 18, PIECE_BYTES = 16 * SB_KIB };

/* The values of the four codes, as the Python package baseband has them. */
static const float LEVELS[] = {-3.316505F, -1, 1, 3.316505F};

struct vdif_input {
    struct sb_array_file file;
    struct sb_raw_file raw;
    const struct sb_vdif_layout *layout;
};

/* VDIF has no signature. Text is told from it by a zero in the high byte of the frame's length. */
static bool recognises(const struct sb_file_start *start)
{
    if (!memchr(start->bytes, 0, sb_min(start->count, SB_VDIF_HEADER_BYTES)))
        return false;
    const char *ending = strrchr(start->path, '.');
    if (ending && strcasecmp(ending, ".vdif") == 0)
        return true;
    struct sb_raw_file file = sb_raw_open(start->path);
    bool is_vdif = sb_vdif_has_two_frames(&file);
    sb_raw_close(&file);
    return is_vdif;
}

static double megahertz(const struct sb_vdif_layout *layout)
{
    return (double)layout->sets_per_second * (double)sb_vdif_samples(&layout->first) / 1e6;
}

static void index_file(struct sb_location location, struct sb_index *index)
{
    struct sb_raw_file file = sb_raw_open(location.path);
    struct sb_vdif_layout layout = sb_vdif_survey(&file);
    sb_raw_close(&file);
    sb_pack(&index->parts[SB_LAYOUT], &layout, sizeof layout);
}

struct reading {
    struct vdif_input *input;
    const struct sb_subarray *region;
    float *samples;
    int64_t tasks_per_row;
};

/* Decodes `count` samples that are `step` apart, from sample `first` of the bytes at `offset`. */
static void decode(const struct sb_raw_file *raw, int64_t offset, int64_t first, int64_t step,
                   int64_t count, float *to)
{
    uint8_t bytes[PIECE_BYTES];
    int64_t most = 1 + (PIECE_BYTES - 1) * SB_VDIF_SAMPLES_PER_BYTE / step;
    for (int64_t done = 0; done < count; done += most) {
        int64_t at = first + done * step, now = sb_min(most, count - done);
        int64_t skipped = at / SB_VDIF_SAMPLES_PER_BYTE;
        int64_t last = (at + (now - 1) * step) / SB_VDIF_SAMPLES_PER_BYTE;
        sb_raw_read_bytes(raw, (struct sb_range){offset + skipped, last - skipped + 1}, bytes);
        uint64_t bit = 2 * (at % SB_VDIF_SAMPLES_PER_BYTE);
        for (int64_t i = 0; i < now; i++, bit += 2 * step)
            to[done + i] = LEVELS[bytes[bit / 8] >> bit % 8 & 3];
    }
}

static void read_part(void *context, int64_t task)
{
    const struct reading *reading = context;
    struct vdif_input *input = reading->input;
    const struct sb_subarray *region = reading->region;
    int64_t row = task / reading->tasks_per_row, at = task % reading->tasks_per_row * TASK_SAMPLES;
    int64_t end = sb_min(at + TASK_SAMPLES, region->count[1]);
    int64_t step = region->count[1] > 1 ? region->step[1] : 1;
    int64_t per_frame = sb_vdif_samples(&input->layout->first);
    for (int place = 0; at < end;) {
        int64_t sample = region->start[1] + at * step, first = sample % per_frame;
        int64_t count = sb_min(end - at, sb_ceil_div(per_frame - first, step));
        int64_t offset = sb_vdif_find_samples(&input->raw, input->layout, sample / per_frame,
                                              region->start[0] + row * region->step[0], &place);
        float *to = reading->samples + row * region->count[1] + at;
        if (offset < 0) {
            memset(to, 0, count * sizeof *to);
            input->file.has_given_invalid = true;
        } else {
            decode(&input->raw, offset, first, step, count, to);
        }
        at += count;
    }
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    struct reading reading = {(struct vdif_input *)file, region, elements,
                              sb_ceil_div(region->count[1], TASK_SAMPLES)};
    sb_run_tasks(region->count[0] * reading.tasks_per_row, read_part, &reading);
}

static char *attribute(struct sb_array_file *file, const char *name)
{
    const struct sb_vdif_layout *layout = ((struct vdif_input *)file)->layout;
    bool has_it = strcmp(name, "sample_rate") == 0 ? layout->sets_per_second > 0
                                                   : strcmp(name, "unconfirmed_rate") == 0 &&
                                                         sb_vdif_has_unconfirmed_rate(layout);
    return has_it ? sb_format("%s", sb_real_text(megahertz(layout), SB_DOUBLE).text) : NULL;
}

static void close_file(struct sb_array_file *file)
{
    sb_raw_close(&((struct vdif_input *)file)->raw);
    free(file->name);
    free(file);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct sb_cursor cursor = sb_cursor_of(&location.index->parts[SB_LAYOUT]);
    const struct sb_vdif_layout *layout = sb_unpack(&cursor, sizeof *layout);
    struct vdif_input *input = sb_allocate(sizeof *input);
    input->layout = layout;
    input->raw = sb_raw_open(location.path);
    input->file = (struct sb_array_file){
        .name = sb_format("%s", location.path),
        .shape = {2, {layout->threads, layout->sets * sb_vdif_samples(&layout->first)}},
        .element = SB_FLOAT32,
        .any_thread = true,
        .read = read_region,
        .attribute = attribute,
        .close = close_file,
    };
    return &input->file;
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_index index = {0};
    index_file(location, &index);
    location.index = &index;
    struct sb_array_file *file = open_file(location);
    const struct sb_vdif_layout *layout = ((struct vdif_input *)file)->layout;
    const struct sb_vdif_header *first = &layout->first;
    fprintf(out, "%s: VDIF, %s float32\n  threads", file->name, sb_shape_text(&file->shape).text);
    for (int row = 0; row < layout->threads; row++)
        fprintf(out, "%s %d", row ? "," : "", layout->thread_numbers[row]);
    fprintf(out,
            "\n  frames of %" PRId64 " samples, from frame %" PRId64 " of second %" PRId64
            " after %d-%02d-01\n",
            sb_vdif_samples(first), first->number, first->seconds, 2000 + first->epoch / 2,
            1 + first->epoch % 2 * 6);
    char *rate = attribute(file, "sample_rate");
    if (rate)
        fprintf(out, "    sample_rate = %s\n", rate);
    free(rate);
    if (sb_vdif_has_unconfirmed_rate(layout))
        fprintf(out, "  only the first second shows this rate; if the true rate is higher, frames "
                     "are missing\n");
    file->close(file);
    sb_free_index(&index);
}

const struct sb_format sb_vdif_format = {
    .recognises = recognises, .open = open_file, .describe = describe, .index = index_file};
