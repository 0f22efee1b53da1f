/* From scanned files to the frames of one series. Any call may refuse. */
#ifndef SB_SERIES_H
#define SB_SERIES_H

#include "src/io/images/description.h"
#include "src/io/images/image.h"

/* What one file gives, or one OME set. Its texts are NULL or to be freed, as are its planes. */
struct sb_series {
    const char *format;
    struct sb_page first; /* Its type has the layers of a frame. */
    struct sb_plane *planes;
    int64_t frames;
    int64_t
        declared_planes; /* The planes of the whole recording, if these are only some; else 0. */
    int index, count;    /* Among the series that there are to choose from. */
    char *choices, *arrangement, *warning;
    struct sb_frame_grid grid;
    bool has_display_mode[SB_DISPLAY_MODES];
};

void sb_free_series(struct sb_series *series);

/* Adds a line to the series' choices, unless there are enough. */
SB_PRINTF(3, 4) void sb_offer_series(struct sb_series *series, int index, const char *format, ...);

/* Sets the index from what the user has asked for, once the choices and the count are known. */
void sb_choose_series(struct sb_series *series, const char *path, int wanted);

/* Adds the next plane of the next frame. `count` planes have been added before it. */
void sb_add_plane(struct sb_series *series, int64_t count, const struct sb_page *page);

/* Gives the series its frames, once it has `count` planes. */
void sb_end_series(struct sb_series *series, const char *path, int64_t count, int64_t layers);

/* Of a file that is not OME-TIFF. Any thread may call it. */
struct sb_series sb_file_series(const struct sb_scan *scan, int wanted);

/* The files of an input. The user has named the first `named` of them. */
struct sb_image_files {
    struct sb_scan *scans;
    bool *is_taken; /* For each named one: whether an OME set has accounted for it. */
    int64_t count, named;
    bool is_listed; /* They are those of a folder or a pattern, and no others are read. */
    void *by_name;  /* A tree of tsearch(), once a set has needed one. */
    int64_t pages;  /* Of the files in that tree. */
    struct sb_index *index;
};

/* Of the OME set that file `number` belongs to. Marks the set's files as taken, and if there is no
 * listing, adds those that it needs. */
struct sb_series sb_ome_series(struct sb_image_files *files, int64_t number, int wanted);

#endif
