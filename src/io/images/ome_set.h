/* The description of an OME set, and the files that it means. Any call may refuse. */
#ifndef SB_OME_SET_H
#define SB_OME_SET_H

#include "src/io/images/ome_xml.h"
#include "src/io/images/series.h"

struct sb_ome_set {
    struct sb_image_files *files;
    int64_t own; /* The file that has led to the set. */
    const char *path;
    struct sb_ome ome; /* It has no images if it is damaged, or in a file that is absent. */
    bool is_alone;     /* The XML names no second file. */
    bool has_uuids;    /* The own file's UUID tells it from the others, so theirs will too. */
    bool lacks_file;   /* The chosen image needs one that is not on the disk. */
};

/* The caller frees its `ome`. */
struct sb_ome_set sb_read_ome_set(struct sb_image_files *files, int64_t own);

/* The number of a run's file, or -1 if it is not among the files. If there is no listing, a file
 * that is needed is added to them. */
int64_t sb_ome_file_of(struct sb_ome_set *set, const struct sb_ome_run *run, bool is_needed);

#endif
