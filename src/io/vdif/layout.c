#include "src/io/vdif/layout.h"

#include <inttypes.h>

enum { MARK5B_EXTENSION = 0xab };

#define BROKEN "frames are missing, repeated or out of order"

static struct sb_vdif_header header_at(const struct sb_raw_file *file, int64_t offset)
{
    uint8_t bytes[SB_VDIF_HEADER_BYTES] = {0};
    sb_raw_read_bytes(file, (struct sb_range){offset, sb_min(sizeof bytes, file->size - offset)},
                      bytes);
    return sb_vdif_decode_header(bytes);
}

static bool is_same_stream(const struct sb_vdif_header *a, const struct sb_vdif_header *b)
{
    return a->is_legacy == b->is_legacy && a->is_complex == b->is_complex && a->epoch == b->epoch &&
           a->frame_bytes == b->frame_bytes && a->channels == b->channels && a->bits == b->bits &&
           a->station == b->station && a->extension == b->extension &&
           a->sample_rate == b->sample_rate;
}

bool sb_vdif_has_two_frames(const struct sb_raw_file *file)
{
    struct sb_vdif_header first = header_at(file, 0);
    if (sb_vdif_samples(&first) <= 0 || !sb_raw_holds(file, first.frame_bytes, first.frame_bytes))
        return false;
    struct sb_vdif_header second = header_at(file, first.frame_bytes);
    return is_same_stream(&first, &second) && second.seconds - first.seconds <= 1 &&
           (first.thread != second.thread || first.number != second.number);
}

static void check_kind(const struct sb_raw_file *file, const struct sb_vdif_header *first)
{
    const char *path = file->path;
    if (file->size < SB_VDIF_LEGACY_BYTES || sb_vdif_samples(first) <= 0)
        sb_refuse("%s: does not start with the header of a VDIF frame", path);
    if (first->is_complex)
        sb_refuse("%s: has complex samples, and splitbox reads only real VDIF", path);
    if (first->bits != 2)
        sb_refuse("%s: has samples of %s, and splitbox reads only VDIF of 2 bits", path,
                  sb_count_text(first->bits, "bit").text);
    if (first->channels != 1)
        sb_refuse("%s: has %" PRId64 " channels a thread, and splitbox reads only VDIF with one",
                  path, first->channels);
    if (first->extension == MARK5B_EXTENSION)
        sb_refuse("%s: has Mark 5B frames inside VDIF, which splitbox does not read", path);
    if (file->size < first->frame_bytes)
        sb_refuse("%s: is cut short within its first frame of %" PRId64 " bytes", path,
                  first->frame_bytes);
}

/* `frame` is counted through the file. */
static struct sb_vdif_header header_of(const struct sb_raw_file *file,
                                       const struct sb_vdif_layout *layout, int64_t frame)
{
    int64_t offset = frame * layout->first.frame_bytes;
    struct sb_vdif_header header = header_at(file, offset);
    if (!is_same_stream(&header, &layout->first))
        sb_refuse("%s: is damaged, or mixes streams: at byte %" PRId64
                  " there is no VDIF header like the first",
                  file->path, offset);
    return header;
}

static void find_threads(const struct sb_raw_file *file, struct sb_vdif_layout *layout)
{
    bool seen[SB_VDIF_THREADS] = {false};
    for (int64_t frame = 0; frame < file->size / layout->first.frame_bytes; frame++) {
        struct sb_vdif_header header = header_of(file, layout, frame);
        if (seen[header.thread] || (header.number != layout->first.number))
            break;
        seen[header.thread] = true;
    }
    for (int thread = 0; thread < SB_VDIF_THREADS; thread++) {
        if (seen[thread])
            layout->thread_numbers[layout->threads++] = (int16_t)thread;
    }
}

/* The header that a set's frames must have, but for their threads and their marks. */
static struct sb_vdif_header due_header(const struct sb_vdif_layout *layout, int64_t set)
{
    struct sb_vdif_header due = layout->first;
    due.number += set;
    if (layout->sets_per_second > 0) {
        due.seconds += due.number / layout->sets_per_second;
        due.number %= layout->sets_per_second;
    }
    return due;
}

static bool is_due(const struct sb_vdif_header *header, const struct sb_vdif_layout *layout,
                   int64_t set)
{
    struct sb_vdif_header due = due_header(layout, set);
    return header->seconds == due.seconds && header->number == due.number;
}

static struct sb_vdif_header checked_header(const struct sb_raw_file *file,
                                            const struct sb_vdif_layout *layout, int64_t frame)
{
    int64_t set = frame / layout->threads;
    struct sb_vdif_header header = header_of(file, layout, frame), due = due_header(layout, set);
    if (!is_due(&header, layout, set))
        sb_refuse("%s: " BROKEN ": at byte %" PRId64 ", thread %d has frame %" PRId64
                  " of second %" PRId64 " in place of frame %" PRId64 " of second %" PRId64,
                  file->path, frame * due.frame_bytes, header.thread, header.number, header.seconds,
                  due.number, due.seconds);
    return header;
}

/* By bisection, the first set that does not start with the frame that is due; or `sets`. */
static int64_t find_break(const struct sb_raw_file *file, const struct sb_vdif_layout *layout)
{
    int64_t good = 0, bad = layout->sets;
    for (int64_t set = bad - 1; bad - good > 1; set = good + (bad - good) / 2) {
        struct sb_vdif_header header = header_of(file, layout, set * layout->threads);
        *(is_due(&header, layout, set) ? &good : &bad) = set;
    }
    return bad;
}

/* Without a stated rate, the frames are counted up to the start of the next second. */
static int64_t find_sets_per_second(const struct sb_raw_file *file,
                                    const struct sb_vdif_layout *layout)
{
    const struct sb_vdif_header *first = &layout->first;
    int64_t samples = sb_vdif_samples(first);
    if (first->sample_rate % samples != 0)
        sb_refuse("%s: states %" PRId64
                  " samples a second, which are not a whole number of its frames of %" PRId64,
                  file->path, first->sample_rate, samples);
    if (first->sample_rate > 0)
        return first->sample_rate / samples;
    int64_t set = find_break(file, layout);
    if (set == layout->sets)
        return 0;
    struct sb_vdif_header next = header_of(file, layout, set * layout->threads);
    return next.seconds == first->seconds + 1 && next.number == 0 ? first->number + set : 0;
}

bool sb_vdif_has_unconfirmed_rate(const struct sb_vdif_layout *layout)
{
    return layout->first.sample_rate == 0 && layout->sets_per_second > 0 &&
           layout->first.number + layout->sets <= 2 * layout->sets_per_second;
}

int64_t sb_vdif_find_samples(const struct sb_raw_file *file, const struct sb_vdif_layout *layout,
                             int64_t set, int64_t row, int *place)
{
    for (int tried = 0; tried < layout->threads; tried++) {
        int64_t frame = set * layout->threads + *place;
        struct sb_vdif_header header = checked_header(file, layout, frame);
        if (header.thread == layout->thread_numbers[row])
            return header.is_invalid ? -1
                                     : frame * header.frame_bytes + sb_vdif_header_bytes(&header);
        *place = (*place + 1) % layout->threads;
    }
    sb_refuse("%s: " BROKEN ": the frame set at byte %" PRId64 " lacks thread %d", file->path,
              set * layout->threads * layout->first.frame_bytes, layout->thread_numbers[row]);
}

static void check_set(const struct sb_raw_file *file, const struct sb_vdif_layout *layout,
                      int64_t set)
{
    for (int row = 0, place = 0; row < layout->threads; row++)
        sb_vdif_find_samples(file, layout, set, row, &place);
}

struct sb_vdif_layout sb_vdif_survey(const struct sb_raw_file *file)
{
    struct sb_vdif_layout layout = {header_at(file, 0)};
    check_kind(file, &layout.first);
    find_threads(file, &layout);
    int64_t set_bytes = layout.threads * layout.first.frame_bytes;
    layout.sets = file->size / set_bytes;
    layout.sets_per_second = find_sets_per_second(file, &layout);

    /* A frame that is missing or repeated displaces all later ones. */
    int64_t broken = find_break(file, &layout);
    const int64_t sets[] = {0, 1, broken - 1, broken};
    for (int i = 0; i < SB_LENGTH(sets); i++)
        check_set(file, &layout, sb_min(sets[i], layout.sets - 1));
    if (file->size % set_bytes != 0)
        sb_refuse("%s: its last frame set is cut short; the first %" PRId64
                  " bytes are whole sets, and 'head -c' copies those",
                  file->path, layout.sets * set_bytes);
    return layout;
}
