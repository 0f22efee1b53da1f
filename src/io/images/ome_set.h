/* An OME set is a recording that is spread over OME-TIFF files. This header reads the XML that
 * describes a set, and finds the files that the XML names. Any call may refuse. */
#ifndef SB_OME_SET_H
#define SB_OME_SET_H

#include "src/io/images/ome_xml.h"
#include "src/io/images/series.h"

struct sb_ome_set {
    struct sb_image_files *files;
    int64_t own; /* The number of the file through which the set was found. */
    const char *path;
    struct sb_ome ome; /* It has no images if the XML is damaged, or its file is absent. */
    bool is_alone;     /* The XML names only one file. */
    /* The XML knows the file `own` by its UUID, so the other files are matched by UUID too. */
    bool has_uuids;
    bool lacks_file; /* The chosen image needs a file that is not on the disk. */
};

/* Reads the set that the file number `own` belongs to. The caller frees the result's `ome`. */
struct sb_ome_set sb_read_ome_set(struct sb_image_files *files, int64_t own);

/* Returns the number of the file that holds a run, or -1 if that file is not among the input's
 * files. Unless the input is a folder or a pattern, a file that `is_needed` is added to them. */
int64_t sb_ome_file_of(struct sb_ome_set *set, const struct sb_ome_run *run, bool is_needed);

#endif
