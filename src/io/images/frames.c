/* An image, or a folder of them, as an array of [frames, y, x] or of [y, x]. */
#include <stdlib.h>

#include "kernels/cpu/tasks.h"
#include "src/io/images/channels.h"
#include "src/io/images/listing.h"

enum {
    BAND_BYTES = SB_MIB,           /* A task decodes about this much, if the file allows. */
    PIXELS_TO_PROBE = 16 * SB_MIB, /* For equal colours, on opening. */
};

struct frames {
    struct sb_array_file file;
    struct sb_image *first;    /* The only file, or the first of the listing. */
    struct sb_listing listing; /* Empty for a single file. */
    struct sb_channel_choice choice;
};

static struct sb_image *open_listed(const struct frames *frames, int64_t index)
{
    const char *path = frames->listing.paths[index];
    struct sb_image *image = sb_open_image(path, SB_IN_FOLDER);
    const struct sb_image *first = frames->first ? frames->first : image;
    if (image->frames > 1)
        sb_refuse("%s: holds %s, and each file of a folder or a pattern must hold one", path,
                  sb_count_text(image->frames, "frame").text);
    if (!sb_same_frame_type(&image->type, &first->type))
        sb_refuse("%s: is %s, and the first frame, %s, is %s", path,
                  sb_frame_type_text(&image->type).text, frames->listing.names[0],
                  sb_frame_type_text(&first->type).text);
    return image;
}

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

    int64_t frame = sb_slice_at(reading->indices, index);
    if (frames->listing.count == 0) {
        sb_decode_choice(frames->first, &frames->choice, frame, rows, reading->columns, to);
        return;
    }
    struct sb_image *image = open_listed(frames, frame);
    sb_decode_choice(image, &frames->choice, 0, rows, reading->columns, to);
    image->close(image);
}

static void read_slices(const struct frames *frames, struct sb_slice indices, struct sb_slice rows,
                        struct sb_slice columns, void *elements)
{
    const struct sb_image *first = frames->first;
    int64_t row_bytes = first->type.width * sb_elements[first->type.element].bytes;
    int64_t band_rows =
        sb_round_up(sb_ceil_div(BAND_BYTES, row_bytes), sb_max(1, first->rows_together));
    struct sb_range bands = sb_tiles_under(rows, band_rows);
    struct reading reading = {frames, indices, rows, columns, band_rows, bands, elements};
    sb_run_tasks(indices.count * bands.count, read_band, &reading);
}

static void read_region(struct sb_array_file *file, const struct sb_region *region, void *elements)
{
    int y = region->axes - 2;
    struct sb_slice indices = y > 0 ? sb_slice_of(region, 0) : (struct sb_slice){0, 1, 1};
    read_slices((struct frames *)file, indices, sb_slice_of(region, y), sb_slice_of(region, y + 1),
                elements);
}

static void check_listed(void *frames, int64_t index)
{
    struct sb_image *image = open_listed(frames, index);
    if (image->check)
        image->check(image);
    image->close(image);
}

static void check_headers(struct sb_array_file *file)
{
    struct frames *frames = (struct frames *)file;
    if (frames->listing.count > 0)
        sb_run_tasks(frames->listing.count, check_listed, frames);
    else if (frames->first->check)
        frames->first->check(frames->first);
}

static void close_file(struct sb_array_file *file)
{
    struct frames *frames = (struct frames *)file;
    frames->first->close(frames->first);
    sb_free_listing(&frames->listing);
    free(file->name);
    free(frames);
}

/* All but the choice of a channel. */
static struct frames *open_frames(const char *path, bool is_listed)
{
    struct frames *frames = sb_allocate(sizeof *frames);
    if (is_listed)
        frames->listing = sb_list_images(path);
    const struct sb_image *first = frames->first =
        is_listed ? open_listed(frames, 0) : sb_open_image(path, SB_ALONE);
    struct sb_array_file *file = &frames->file;
    *file = (struct sb_array_file){
        .name = sb_format("%s", path),
        .sources = frames->listing.paths,
        .element = first->type.element,
        .any_thread = true,
        .frame_names = frames->listing.names,
        .arrangement = first->arrangement,
        .channels = sb_channel_count(&first->type),
        .read = read_region,
        .check = check_headers,
        .close = close_file,
    };
    int y = is_listed || first->frames > 1;
    file->shape = (struct sb_shape){y + 2, {is_listed ? frames->listing.count : first->frames}};
    file->shape.length[y] = first->type.height;
    file->shape.length[y + 1] = first->type.width;
    if (first->rows_together > 0) {
        file->chunk[0] = 1;
        file->chunk[y] = first->rows_together;
        file->chunk[y + 1] = first->type.width;
        file->decoders = 1;
    }
    return frames;
}

/* So that a colour image is refused before any work. A rank must not hold all of a huge frame. */
static void probe_colours(const struct frames *frames)
{
    const struct sb_frame_type *type = &frames->first->type;
    int64_t rows = sb_clamp(PIXELS_TO_PROBE / type->width, 1, type->height);
    void *pixels = sb_allocate(rows * type->width * sb_elements[type->element].bytes);
    read_slices(frames, (struct sb_slice){0, 1, 1}, (struct sb_slice){0, 1, rows},
                (struct sb_slice){0, 1, type->width}, pixels);
    free(pixels);
}

static struct sb_array_file *choose_channel(struct frames *frames, int channel)
{
    frames->choice = sb_choose_channel(frames->first, channel);
    frames->file.element = frames->choice.element;
    if (frames->choice.rule == SB_TAKE_EQUAL)
        probe_colours(frames);
    return &frames->file;
}

static void describe(struct frames *frames, FILE *out)
{
    struct sb_array_file *file = &frames->file;
    const struct sb_image *first = frames->first;
    const struct sb_listing *listing = &frames->listing;
    check_headers(file);
    fprintf(out, "%s: %s, %s %s\n", file->name, listing->count ? "images" : first->format,
            sb_shape_text(&file->shape).text, sb_elements[file->element].name);
    if (file->channels > 1 && first->type.alpha >= 0)
        fprintf(out, "  %d channels, of which channel %d is alpha\n", file->channels,
                first->type.alpha);
    else if (file->channels > 1)
        fprintf(out, "  %d channels\n", file->channels);
    if (first->arrangement)
        fprintf(out, "  %s\n", first->arrangement);
    if (listing->count)
        fprintf(out, "  from %s to %s\n", listing->names[0], listing->names[listing->count - 1]);
    close_file(file);
}

static bool recognises(const struct sb_file_start *start)
{
    return sb_is_tiff(start) || sb_is_png(start);
}

static struct sb_array_file *open_image(struct sb_location location)
{
    return choose_channel(open_frames(location.path, false), location.channel);
}

static struct sb_array_file *open_folder(struct sb_location location)
{
    return choose_channel(open_frames(location.path, true), location.channel);
}

static void describe_image(struct sb_location location, FILE *out)
{
    describe(open_frames(location.path, false), out);
}

static void describe_folder(struct sb_location location, FILE *out)
{
    describe(open_frames(location.path, true), out);
}

const struct sb_format sb_image_format = {recognises, open_image, describe_image};
const struct sb_format sb_folder_format = {NULL, open_folder, describe_folder};
