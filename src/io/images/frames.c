/* An image, or a folder of them, as an array of [frames, y, x] or of [y, x]. */
#include <stdlib.h>

#include "src/base/allocation.h"
#include "src/base/tasks.h"
#include "src/io/images/channels.h"
#include "src/io/images/format.h"
#include "src/io/images/listing.h"
#include "src/io/images/scan.h"

enum {
    BAND_BYTES = SB_MIB,           /* A task decodes about this much, if the file allows. */
    PIXELS_TO_PROBE = 16 * SB_MIB, /* For equal colours, on opening. */
};

struct frames {
    struct sb_array_file file;
    struct sb_image image;
    struct sb_channel_choice choice;
};

/* A region, as tasks of one band of rows of one frame. */
struct reading {
    const struct frames *frames;
    struct sb_slice indices, rows, columns;
    int64_t band_rows;
    struct sb_range bands;
    char *elements;
};

static void read_band(void *context, int64_t task)
{
    const struct reading *reading = context;
    const struct frames *frames = reading->frames;
    int64_t index = task / reading->bands.count;
    int64_t band = reading->bands.first + task % reading->bands.count;
    struct sb_range part = sb_slice_within(
        reading->rows, (struct sb_range){band * reading->band_rows, reading->band_rows});
    if (part.count == 0)
        return;
    struct sb_slice rows = {sb_slice_at(reading->rows, part.first), reading->rows.step, part.count};
    int64_t row_bytes = reading->columns.count * sb_elements[frames->file.element].bytes;
    char *to = reading->elements + (index * reading->rows.count + part.first) * row_bytes;

    sb_decode_choice(&frames->image, &frames->choice, sb_slice_at(reading->indices, index), rows,
                     reading->columns, to);
}

static void read_slices(const struct frames *frames, struct sb_slice indices, struct sb_slice rows,
                        struct sb_slice columns, void *elements)
{
    const struct sb_image_header *header = &frames->image.header;
    int64_t row_bytes = header->type.width * sb_elements[header->type.element].bytes;
    int64_t band_rows =
        sb_round_up(sb_ceil_div(BAND_BYTES, row_bytes), sb_max(1, header->rows_together));
    struct sb_range bands = sb_tiles_under(rows, band_rows);
    struct reading reading = {frames, indices, rows, columns, band_rows, bands, elements};
    sb_run_tasks(indices.count * bands.count, read_band, &reading);
}

static void read_region(struct sb_array_file *file, const struct sb_subarray *region,
                        void *elements)
{
    int y = region->axes - 2;
    struct sb_slice indices = y > 0 ? sb_slice_of(region, 0) : (struct sb_slice){0, 1, 1};
    read_slices((struct frames *)file, indices, sb_slice_of(region, y), sb_slice_of(region, y + 1),
                elements);
}

static void close_file(struct sb_array_file *file)
{
    struct frames *frames = (struct frames *)file;
    sb_close_image(&frames->image);
    free(file->frame_names);
    free(file->name);
    free(frames);
}

static const char **name_frames(const struct sb_image *image)
{
    int64_t shared = sb_common_folders(image->paths, image->header.files);
    const char **names = sb_allocate(image->header.frames * (int64_t)sizeof *names);
    for (int64_t frame = 0; frame < image->header.frames; frame++)
        names[frame] = sb_frame_path(image, frame) + shared;
    return names;
}

/* All but the choice of a channel. */
static struct frames *open_frames(struct sb_location location, bool is_listed)
{
    struct frames *frames = sb_allocate(sizeof *frames);
    frames->image = sb_open_image(location.index);
    const struct sb_image *image = &frames->image;
    const struct sb_image_header *header = &image->header;
    struct sb_array_file *file = &frames->file;
    *file = (struct sb_array_file){
        .name = sb_format("%s", location.path),
        .element = header->type.element,
        .any_thread = true,
        .frame_names = is_listed ? name_frames(image) : NULL,
        .arrangement = *image->arrangement ? image->arrangement : NULL,
        .channels = sb_channel_count(&header->type),
        .series = header->series_count,
        .read = read_region,
        .close = close_file,
    };
    int y = is_listed || header->frames > 1;
    file->shape = (struct sb_shape){y + 2, {header->frames}};
    file->shape.length[y] = header->type.height;
    file->shape.length[y + 1] = header->type.width;
    file->geometry = sb_frames_geometry(&header->grid, file->shape.axes);
    if (header->rows_together > 0) {
        file->chunk[0] = 1;
        file->chunk[y] = header->rows_together;
        file->chunk[y + 1] = header->type.width;
        file->decoders = 1;
    }
    return frames;
}

/* So that a colour image is refused before any work. A rank must not hold all of a huge frame. */
static void probe_colours(const struct frames *frames)
{
    const struct sb_frame_type *type = &frames->image.header.type;
    int64_t rows = sb_clamp(PIXELS_TO_PROBE / type->width, 1, type->height);
    void *pixels = sb_allocate(rows * type->width * sb_elements[type->element].bytes);
    read_slices(frames, (struct sb_slice){0, 1, 1}, (struct sb_slice){0, 1, rows},
                (struct sb_slice){0, 1, type->width}, pixels);
    free(pixels);
}

static struct sb_array_file *choose_channel(struct frames *frames, int channel)
{
    frames->choice = sb_choose_channel(&frames->image, channel);
    frames->file.element = frames->choice.element;
    if (frames->choice.rule == SB_TAKE_EQUAL)
        probe_colours(frames);
    return &frames->file;
}

static void describe(struct sb_location location, bool is_listed, FILE *out)
{
    struct sb_index index = {0};
    sb_index_image(location.path, is_listed, SB_FIRST_SERIES, &index);
    location.index = &index;
    struct frames *frames = open_frames(location, is_listed);
    struct sb_array_file *file = &frames->file;
    const struct sb_image *image = &frames->image;
    fprintf(out, "%s: %s, %s %s\n", file->name, is_listed ? "images" : image->format,
            sb_shape_text(&file->shape).text, sb_elements[file->element].name);
    if (file->channels > 1 && image->header.type.alpha >= 0)
        fprintf(out, "  %d channels, of which channel %d is alpha\n", file->channels,
                image->header.type.alpha);
    else if (file->channels > 1)
        fprintf(out, "  %d channels\n", file->channels);
    if (file->arrangement)
        fprintf(out, "  %s\n", file->arrangement);
    sb_print_geometry(&file->geometry, out);
    int64_t shared = sb_common_folders(image->paths, image->header.files);
    if (is_listed)
        fprintf(out, "  from %s to %s\n", image->paths[0] + shared,
                image->paths[image->header.files - 1] + shared);
    if (file->series > 1)
        fprintf(out, "  this is the first of %d series: %s\n", file->series, image->choices);
    for (struct sb_cursor texts = sb_cursor_of(&index.parts[SB_WARNINGS]); sb_has_more(&texts);)
        fprintf(out, "  %s\n", sb_unpack_text(&texts));
    close_file(file);
    sb_free_index(&index);
}

static bool recognises(const struct sb_file_start *start)
{
    return sb_is_tiff(start) || sb_is_png(start);
}

static struct sb_array_file *open_image(struct sb_location location)
{
    return choose_channel(open_frames(location, false), location.channel);
}

static struct sb_array_file *open_folder(struct sb_location location)
{
    return choose_channel(open_frames(location, true), location.channel);
}

static void describe_image(struct sb_location location, FILE *out)
{
    describe(location, false, out);
}

static void describe_folder(struct sb_location location, FILE *out)
{
    describe(location, true, out);
}

static void index_image(struct sb_location location, struct sb_index *index)
{
    sb_index_image(location.path, false, location.series, index);
}

static void index_folder(struct sb_location location, struct sb_index *index)
{
    sb_index_image(location.path, true, location.series, index);
}

const struct sb_format sb_image_format = {recognises, open_image, describe_image, NULL,
                                          index_image};
const struct sb_format sb_folder_format = {NULL, open_folder, describe_folder, NULL, index_folder};
