/* Arranges the pages of scanned files as the frames of one series. A series is one recording, and a
 * file may hold several. Any call may refuse. */
#ifndef SB_SERIES_H
#define SB_SERIES_H

#include "src/io/images/description.h"
#include "src/io/images/image.h"

/* The frames of one file, or of one OME set. sb_free_series() frees the planes and the texts, of
 * which any may be NULL. */
struct sb_series {
    const char *format;
    struct sb_page first; /* The first page. Its type counts all the layers of a frame. */
    struct sb_plane *planes;
    int64_t frames;
    /* If the series is only a part of a recording, the number of planes in all of it. Otherwise
     * 0. */
    int64_t declared_planes;
    int index, count; /* Which series this is, and how many there are to choose from. */
    char *choices, *arrangement, *warning;
    struct sb_frame_grid grid;
    bool has_display_mode[SB_DISPLAY_MODES];
};

void sb_free_series(struct sb_series *series);

/* Counts one more series, and describes it in `choices` unless that list is already long. */
SB_PRINTF(3, 4) void sb_offer_series(struct sb_series *series, int index, const char *format, ...);

/* Sets `index` from what the user has asked for. Call it after all series have been offered. */
void sb_choose_series(struct sb_series *series, const char *path, int wanted);

/* Appends a plane. The planes come frame by frame, and `count` of them have been added before. */
void sb_add_plane(struct sb_series *series, int64_t count, const struct sb_page *page);

/* Sets the numbers of frames and layers, once all `count` planes have been added. */
void sb_end_series(struct sb_series *series, const char *path, int64_t count, int64_t layers);

/* Returns the `wanted` series of a file that is not OME-TIFF. Any thread may call this. */
struct sb_series sb_file_series(const struct sb_scan *scan, int wanted);

/* The files of an input. The user has named the first `named` of them. */
struct sb_image_files {
    struct sb_scan *scans;
    bool *is_taken; /* For each named file, whether it belongs to an OME set that has been read. */
    int64_t count, named;
    bool is_listed; /* The files come from a folder or a pattern, and no others are read. */
    void *by_name;  /* A tsearch() tree of the files. It is built when a set first needs it. */
    int64_t pages;  /* The number of pages in the files of that tree. */
    struct sb_index *index;
};

/* Returns the `wanted` series of the OME set that file `number` belongs to, and marks the set's
 * files as taken. Unless `is_listed` is set, it adds any further files that the set needs. */
struct sb_series sb_ome_series(struct sb_image_files *files, int64_t number, int wanted);

#endif
