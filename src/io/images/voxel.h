/* The size of an image's voxels, which each kind of TIFF file gives in its own way. */
#ifndef SB_IMAGES_VOXEL_H
#define SB_IMAGES_VOXEL_H

#include "src/io/base/geometry.h"

enum { SB_ALONG_Z, SB_ALONG_Y, SB_ALONG_X };

/* A zeroed voxel has an unknown size. */
struct sb_voxel {
    double size[SB_SPATIAL_AXES];
    char unit[SB_UNIT_BYTES];
    double seconds; /* The interval from one time to the next. */
};

/* Sets one side of the voxel. The first side that is set chooses the unit of all sides. A side
 * stays unknown if its size is not positive, or cannot be converted to that unit. */
void sb_set_side(struct sb_voxel *voxel, int side, double size, const char *unit);

/* Whether two voxels have the same sides and unit. `seconds` is not compared. */
bool sb_same_voxel(const struct sb_voxel *a, const struct sb_voxel *b);

/* The tags XResolution and YResolution, in pixels per unit. They are 0 if the file lacks them. */
struct sb_resolution {
    float x, y;
    enum { SB_NO_TIFF_UNIT = 1, SB_INCH = 2, SB_CENTIMETER = 3 } unit;
};

/* Returns 1 / `resolution`, rounded to the fewest digits that agree with the tag's precision. */
double sb_pixel_size(float resolution);

/* Returns the pixel size that the resolution tags give. The size stays unknown if the tags look
 * like a setting for screens or printers, such as 72 dots per inch. */
struct sb_voxel sb_specimen_voxel(struct sb_resolution resolution);

/* What the frames of a series stand for, and the size of their voxels. */
struct sb_frame_grid {
    char axis;             /* The axis along the frames: z, t, or q if the file does not say. */
    int64_t slices, times; /* As in struct sb_geometry. */
    struct sb_voxel voxel;
};

/* Returns the geometry of an array [frames, y, x], or of [y, x] if `axes` is 2. */
struct sb_geometry sb_frames_geometry(const struct sb_frame_grid *grid, int axes);

#endif
