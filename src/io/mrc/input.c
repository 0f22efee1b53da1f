/* Reads MRC files, perhaps inside gzip, with the shapes that mrcfile gives. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stddef.h>

#include "src/base/allocation.h"
#include "src/io/base/flat_input.h"
#include "src/io/base/raw.h"
#include "src/io/mrc/cell.h"
#include "src/io/mrc/format.h"
#include "src/io/mrc/header.h"

enum { IMOD_STAMP = 1146047817, IMOD_SIGNED_BYTES = 1, IMOD_TWO_PIXELS_A_BYTE = 16 };

static bool has_magic(const struct sb_mrc_header *header)
{
    return memcmp(header->magic, "MAP ", 4) == 0 || memcmp(header->magic, "MAP", 4) == 0;
}

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_sound(const struct sb_mrc_header *header)
{
    return header->mode >= 0 && header->mode <= UINT8_MAX && header->n[0] > 0 && header->n[1] > 0 &&
           header->n[2] > 0 && header->nsymbt >= 0;
}

static bool has_axis_map(const struct sb_mrc_header *header)
{
    unsigned seen = 0;
    for (int i = 0; i < 3; i++)
        seen |= header->map[i] >= 1 && header->map[i] <= 3 ? 1U << header->map[i] : 1;
    return seen == 0xe;
}

/* The stamp of the byte order may be absent or wrong, so the fields themselves count for more. */
static int credibility(const struct sb_mrc_header *header, bool is_big_endian)
{
    bool is_stamped =
        header->machst[0] == (is_big_endian ? SB_MRC_BIG_ENDIAN : SB_MRC_LITTLE_ENDIAN);
    bool is_small = (header->n[0] | header->n[1] | header->n[2]) >> 16 == 0;
    return 8 * is_sound(header) + 4 * has_axis_map(header) + 2 * is_stamped + is_small;
}

/* Puts the header into this machine's byte order. Returns whether that was a change. */
static bool put_in_order(struct sb_mrc_header *header)
{
    struct sb_mrc_header other = *header;
    uint32_t words[offsetof(struct sb_mrc_header, magic) / sizeof(uint32_t)];
    memcpy(words, header, sizeof words);
    sb_swap_bytes(SB_UINT32, words, SB_LENGTH(words));
    memcpy(&other, words, sizeof words);
    bool swapped = credibility(&other, !SB_BIG_ENDIAN) > credibility(header, SB_BIG_ENDIAN);
    *header = swapped ? other : *header;
    return swapped;
}

/* Files from before 2000 have no magic word, and so need the name too. DeltaVision's are alike. */
static bool recognises(const struct sb_file_start *start)
{
    struct sb_mrc_header header = {0};
    int64_t count = sb_peek_first_bytes(start->path, &header, sizeof header);
    if (has_magic(&header))
        return true;
    put_in_order(&header);
    bool is_deltavision = memcmp(header.extra, "\xa0\xc0", 2) == 0;
    return count == sizeof header && is_sound(&header) && !is_deltavision &&
           is_named(start->path, "*.@(mrc|mrcs|map|rec|st|ali|ccp4)?(.gz)");
}

static struct sb_shape shape_of(const char *path, const struct sb_mrc_header *header)
{
    const int32_t *n = header->n, slices = header->m[2];
    if (header->ispg == SB_MRC_IMAGES && n[2] == 1)
        return (struct sb_shape){2, {n[1], n[0]}};
    if (header->ispg < SB_MRC_VOLUMES || header->ispg > SB_MRC_LAST_VOLUMES)
        return (struct sb_shape){3, {n[2], n[1], n[0]}};
    if (slices < 1 || n[2] % slices != 0)
        sb_refuse("%s: is a stack of volumes of %" PRId32 " sections, and has %" PRId32 " sections",
                  path, slices, n[2]);
    return (struct sb_shape){4, {n[2] / slices, slices, n[1], n[0]}};
}

/* Bytes are signed in MRC2014. Before that, most programs meant them to be unsigned. */
static enum sb_element element_of_bytes(const char *path, const struct sb_mrc_header *header,
                                        struct sb_index *index)
{
    bool is_from_imod = header->imod_stamp == IMOD_STAMP, has_range = header->dmin < header->dmax;
    if (is_from_imod && header->imod_flags & IMOD_TWO_PIXELS_A_BYTE)
        sb_refuse("%s: has two pixels in each byte; unpack them, as with IMOD's newstack", path);
    if (is_from_imod ? header->imod_flags & IMOD_SIGNED_BYTES
                     : header->nversion / 10 == SB_MRC_2014 / 10)
        return SB_INT8;
    if (is_from_imod || (has_range && header->dmin >= 0 && header->dmax > INT8_MAX)) {
        sb_add_warning(index,
                       "%s: its bytes are read as uint8, as its %s says, and not as the "
                       "int8 of MRC2014",
                       path, is_from_imod ? "flag from IMOD" : "range of values");
        return SB_UINT8;
    }
    if (!has_range)
        sb_add_warning(index,
                       "%s: does not say whether its bytes are signed; they are read as "
                       "int8, as in MRC2014",
                       path);
    return SB_INT8;
}

static enum sb_element element_of(const char *path, const struct sb_mrc_header *header,
                                  struct sb_index *index)
{
    enum sb_element element = sb_mrc_element(header->mode);
    if (element == SB_ELEMENTS)
        sb_refuse("%s: is MRC of mode %" PRId32
                  ", and splitbox reads the modes 0, 1, 2, 4, 6 and 12",
                  path, header->mode);
    if (element == SB_INT8)
        element = element_of_bytes(path, header, index);
    if ((element == SB_INT8 && header->dmax > INT8_MAX) ||
        (element == SB_INT16 && header->dmax > INT16_MAX))
        sb_add_warning(index,
                       "%s: is read as %s, as its mode says, but its header has a maximum of %g; "
                       "the numbers may be unsigned",
                       path, sb_elements[element].name, header->dmax);
    return element;
}

static struct sb_geometry geometry_of(const char *path, struct sb_mrc_header header, int axes,
                                      struct sb_index *index)
{
    if (!has_axis_map(&header)) {
        if (header.map[0] || header.map[1] || header.map[2])
            sb_add_warning(index,
                           "%s: its mapc, mapr and maps are not 1, 2 and 3 in some order; "
                           "it is read as stored",
                           path);
        memcpy(header.map, (int32_t[]){1, 2, 3}, sizeof header.map);
    }
    /* IMOD long gave tomograms the space group of images, but with a cell of all their sections. */
    bool is_volume = header.ispg != SB_MRC_IMAGES || (axes == 3 && header.m[2] == header.n[2] &&
                                                      !is_named(path, "*.@(mrcs|st|ali)?(.gz)"));
    struct sb_geometry geometry = {.unit = "angstrom"};
    memset(geometry.axes, 'q', axes);
    for (int i = 0; i < (is_volume ? 3 : 2); i++) {
        int side = header.map[i] - 1;
        geometry.axes[axes - 1 - i] = "xyz"[side];
        geometry.voxel_size[axes - 1 - i] =
            header.m[side] > 0 ? (double)header.cella[side] / header.m[side] : 0;
    }
    if (header.map[0] != 1 || header.map[1] != 2)
        sb_add_warning(index,
                       "%s: is read as stored, with the axes %s; 'splitbox convert --axes' "
                       "reorders them",
                       path, geometry.axes);
    if (!sb_mrc_has_right_angles(&header))
        sb_add_warning(index, "%s: its cell is not rectangular; commands compute as if it were",
                       path);
    if (is_volume)
        sb_mrc_read_place(&header, has_magic(&header), &geometry);
    sb_tidy_geometry(&geometry);
    return geometry;
}

/* Spare bytes may mean that the mode, the shape or the extended header is not what it seems. */
static void warn_of_spare_bytes(const char *path, const struct sb_flat_layout *layout,
                                struct sb_index *index)
{
    struct sb_raw_file file = sb_raw_open(path);
    struct sb_file_start start = sb_raw_start(&file);
    int64_t spare = file.size - layout->offset -
                    sb_shape_size(&layout->shape) * sb_elements[layout->element].bytes;
    sb_raw_close(&file);
    if (spare > 0 && !sb_starts_with(&start, "\x1f\x8b", 2))
        sb_add_warning(index, "%s: is %s longer than its header says; the rest is not read", path,
                       sb_bytes_text(spare).text);
}

static void index_file(struct sb_location location, struct sb_index *index)
{
    const char *path = location.path;
    struct sb_mrc_header header = {0};
    int64_t count = sb_read_first_bytes(path, &header, sizeof header);
    struct sb_flat_layout layout = {.swapped = put_in_order(&header)};
    if (count < (int64_t)sizeof header || !is_sound(&header))
        sb_refuse("%s: the MRC header is damaged or cut short", path);
    if (!has_magic(&header))
        sb_add_warning(index, "%s: lacks the word MAP, and is read as MRC from before 2000", path);
    layout.shape = shape_of(path, &header);
    layout.element = element_of(path, &header, index);
    layout.offset = (int64_t)sizeof header + header.nsymbt;
    layout.geometry = geometry_of(path, header, layout.shape.axes, index);
    warn_of_spare_bytes(path, &layout, index);
    sb_pack(&index->parts[SB_LAYOUT], &layout, sizeof layout);
}

static struct sb_array_file *open_file(struct sb_location location)
{
    struct sb_cursor cursor = sb_cursor_of(&location.index->parts[SB_LAYOUT]);
    return sb_open_flat_file(location.path, sb_unpack(&cursor, sizeof(struct sb_flat_layout)));
}

static void describe(struct sb_location location, FILE *out)
{
    struct sb_index index = {0};
    index_file(location, &index);
    location.index = &index;
    struct sb_array_file *file = open_file(location);
    if (file->check)
        file->check(file);
    fprintf(out, "%s: MRC, %s %s\n", file->name, sb_shape_text(&file->shape).text,
            sb_elements[file->element].name);
    sb_print_geometry(&file->geometry, out);
    for (struct sb_cursor texts = sb_cursor_of(&index.parts[SB_WARNINGS]); sb_has_more(&texts);)
        fprintf(out, "  %s\n", sb_unpack_text(&texts));
    file->close(file);
    sb_free_index(&index);
}

const struct sb_format sb_mrc_format = {recognises, open_file, describe, NULL, index_file};
