#include "src/io/base/foreign.h"

#include "kernels/base/types.h"

#define MAGIC(offset, text) offset, sizeof(text) - 1, text
#define TO_ARRAY "; save its array as HDF5 or npy"

static const struct {
    int offset, bytes;
    const char *magic, *advice;
} formats[] = {
    {MAGIC(0, "\xff\xd8\xff"), "is a JPEG image; convert it to PNG or TIFF"},
    {MAGIC(4, "jP  \r\n"), "is a JPEG 2000 image; convert it to PNG or TIFF"},
    {MAGIC(0, "GIF89a"), "is a GIF image; convert it to PNG or TIFF"},
    {MAGIC(8, "AVI LIST"), "is an AVI video; save its frames as PNG or TIFF"},
    {MAGIC(4, "ftyp"), "is an MP4 or QuickTime video; save its frames as PNG or TIFF"},
    {MAGIC(0, "PK\3\4"), "is a zip archive, such as an .npz or a zipped Zarr store; unpack it, and "
                         "give one file or store from it"},
    {MAGIC(0, "\x1f\x8b"),
     "is compressed by gzip, and is cut short or not NIfTI or MRC; unpack it"},
    {MAGIC(0, "MATLAB 5.0"), "is in an older format of MATLAB; save it with -v7.3"},
    {MAGIC(0, "CDF\1"), "is classic netCDF; convert it with 'nccopy -k nc4'"},
    {MAGIC(0, "CDF\2"), "is classic netCDF; convert it with 'nccopy -k nc4'"},
    {MAGIC(0, "CDF\5"), "is classic netCDF; convert it with 'nccopy -k nc4'"},
    {MAGIC(0, "\x0e\x03\x13\x01"), "is HDF4; convert it with h4toh5"},
    {MAGIC(0, "SIMPLE  ="), "is FITS" TO_ARRAY},
    {MAGIC(0, "NRRD000"), "is NRRD" TO_ARRAY},
    {MAGIC(128, "DICM"), "is DICOM; convert it to NIfTI, as with dcm2niix"},
    {MAGIC(0, "ZISRAWFILE"), "is Zeiss CZI; " SB_CONVERT_TO_OME},
    {MAGIC(0, "\xda\xce\xbe\x0a"), "is Nikon ND2; " SB_CONVERT_TO_OME},
    {MAGIC(0, "\x70\0\0\0"), "is Leica LIF; " SB_CONVERT_TO_OME},
    {MAGIC(0, "OLYMPUSRAWFORMAT"), "is Olympus OIR; " SB_CONVERT_TO_OME},
    {MAGIC(0, "DCIMG\0"), "is Hamamatsu DCIMG; " SB_CONVERT_TO_OME},
    {MAGIC(96, "\xa0\xc0"), "is DeltaVision; " SB_CONVERT_TO_OME},
    {MAGIC(0, "\xd0\xcf\x11\xe0"),
     "is a compound file, such as Olympus OIB, Zeiss ZVI or Excel's XLS; save a table as CSV, or "
     "if it is an image, " SB_CONVERT_TO_OME},
};

/* The header is a Fortran record of 256 bytes, with its length before and after it, in either byte
 * order. In Gadget's format 2, a record of 16 bytes that names the header comes first. */
static bool is_binary_gadget(const struct sb_file_start *start)
{
    enum { HEADER_BYTES = 256, MARK_BYTES = 4, NAME_BYTES = 16 };
    bool is_named = start->count >= NAME_BYTES && memcmp(start->bytes + MARK_BYTES, "HEAD", 4) == 0;
    int first = is_named ? NAME_BYTES : 0, last = first + MARK_BYTES + HEADER_BYTES;
    const char *mark = start->bytes + first;
    return start->count >= last + MARK_BYTES &&
           memcmp(mark, start->bytes + last, MARK_BYTES) == 0 &&
           (memcmp(mark, "\0\1\0\0", MARK_BYTES) == 0 || memcmp(mark, "\0\0\1\0", MARK_BYTES) == 0);
}

const char *sb_foreign_advice(const struct sb_file_start *start)
{
    for (int i = 0; i < SB_LENGTH(formats); i++) {
        if (start->count >= formats[i].offset + formats[i].bytes &&
            memcmp(start->bytes + formats[i].offset, formats[i].magic, formats[i].bytes) == 0)
            return formats[i].advice;
    }
    if (is_binary_gadget(start))
        return "is a snapshot in Gadget's binary format, and splitbox reads only snapshots in "
               "HDF5; have Gadget write those with SnapFormat 3, or save the positions as npy";
    return NULL;
}
