/* Reads TIFF and PNG images, and folders of them. Writes TIFF for ImageJ, and OME-TIFF. */
#ifndef SB_IMAGES_FORMAT_H
#define SB_IMAGES_FORMAT_H

#include "src/base/allocation.h"
#include "src/io/base/reader.h"
#include "src/io/base/writer.h"

extern const struct sb_format sb_image_format, sb_folder_format;
extern const struct sb_writer sb_tiff_writer, sb_ome_tiff_writer;

#endif
