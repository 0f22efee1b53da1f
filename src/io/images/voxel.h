/* The size of an image's voxels, which each kind of TIFF file gives in its own way. */
#ifndef SB_IMAGES_VOXEL_H
#define SB_IMAGES_VOXEL_H

#include "src/io/base/geometry.h"

enum { SB_ALONG_Z, SB_ALONG_Y, SB_ALONG_X };

/* Zeroed, it is unknown. */
struct sb_voxel {
    double size[SB_SPATIAL_AXES];
    char unit[SB_UNIT_BYTES];
    double seconds; /* From one time to the next. */
};

/* Sets one side. The first side that is known chooses the unit of all. A side stays unknown if it
 * is not positive, or cannot be given in that unit. */
void sb_set_side(struct sb_voxel *voxel, int side, double size, const char *unit);

/* In space. */
bool sb_same_voxel(const struct sb_voxel *a, const struct sb_voxel *b);

/* The tags XResolution and YResolution, in pixels a unit; zeros if there are none. */
struct sb_resolution {
    float x, y;
    enum { SB_NO_TIFF_UNIT = 1, SB_INCH = 2, SB_CENTIMETER = 3 } unit;
};

/* One over a resolution, with the fewest digits that the tag allows. */
double sb_pixel_size(float resolution);

/* What the tags alone say, unless they look like a setting for screens or printers. */
struct sb_voxel sb_specimen_voxel(struct sb_resolution resolution);

/* What is known of the frames of a series, but for their pixels. */
struct sb_frame_grid {
    char axis;             /* z, t, or q if the file does not say. */
    int64_t slices, times; /* As in struct sb_geometry. */
    struct sb_voxel voxel;
};

/* Of [frames, y, x], or of [y, x] if `axes` is 2. */
struct sb_geometry sb_frames_geometry(const struct sb_frame_grid *grid, int axes);

#endif
