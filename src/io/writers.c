#include "src/io/writers.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/io/csv/format.h"
#include "src/io/hdf5/format.h"
#include "src/io/images/format.h"
#include "src/io/mrc/format.h"
#include "src/io/nifti/format.h"
#include "src/io/npy/format.h"
#include "src/io/vdif/format.h"
#include "src/io/zarr/format.h"

/* The first row that has the end of a name counts. */
static const struct format {
    const char *endings;
    const struct sb_writer *writer;
    bool is_for_all; /* Otherwise only `convert` writes it. */
} formats[] = {
    {".h5 .hdf5", &sb_hdf5_writer, true},
    {".ome.zarr", &sb_ome_zarr_writer},
    {".zarr", &sb_zarr_writer, true},
    {".npy", &sb_npy_writer},
    {".ome.tif .ome.tiff", &sb_ome_tiff_writer},
    {".tif .tiff", &sb_tiff_writer},
    {".nii", &sb_nifti_writer},
    {".nii.gz", &sb_nifti_gzip_writer},
    {".mrc .mrcs", &sb_mrc_writer},
    {".csv", &sb_csv_writer},
    {".tsv", &sb_tsv_writer},
    {".vdif", &sb_vdif_writer},
    {/* Archives and compression. */
     " .gz .bz2 .xz .zst .lz4 .zip .tar .tgz .7z"
     /* Text and tables. */
     " .txt .tab .json .jsonl .xml .yml .yaml .toml .html .xls .xlsx .ods .parquet"
     " .feather .arrow .sqlite .db .smi .smiles .sdf .mol .mol2 .pdb .cif"
     /* Arrays. */
     " .npz .n5 .nc .nc4 .cdf .h4 .hdf4 .h5ad .nxs .nwb .mat .pkl .pickle .pt .pth .rds .rdata"
     " .safetensors .raw .cfl .bp .grib .grib2 .vtk .vti .vtu .xdmf .xmf"
     /* Medicine and microscopy. */
     " .hdr .img .dcm .dicom .mgh .mgz .mnc .mha .mhd .nrrd .nhdr .ccp4 .dm3 .dm4"
     " .btf .tf2 .tf8 .lsm .czi .nd2 .lif .ims .stk .svs"
     /* Astronomy and signals. */
     " .fits .fit .fts .fz .uvfits .asdf .m5b .dada .fil .wav .flac .mp3"
     /* Pictures and films. */
     " .png .jpg .jpeg .jp2 .jxl .gif .bmp .webp .avif .heic .exr .pbm .pgm .ppm .pnm .svg .pdf "
     ".eps"
     " .ps .avi .mp4 .mov .mkv .webm "},
};

static bool has_one_of(const char *path, const char *endings)
{
    size_t length = strlen(path);
    while (sb_names_store(path) && path[length - 1] == '/')
        length--;
    for (const char *at = endings; *(at += strspn(at, " "));) {
        size_t tail = strcspn(at, " ");
        if (tail <= length && strncasecmp(path + length - tail, at, tail) == 0)
            return true;
        at += tail;
    }
    return false;
}

/* `otherwise` is for an ending that names no format. */
static const struct format *format_named(const char *path, const struct format *otherwise)
{
    for (const struct format *format = formats; format < formats + SB_LENGTH(formats); format++) {
        if (has_one_of(path, format->endings))
            return format;
    }
    return otherwise;
}

const struct sb_writer *sb_writer_for(const char *path)
{
    return format_named(path, formats)->writer;
}

void sb_check_ending(const char *path, bool is_conversion)
{
    const struct format *format = format_named(path, formats);
    const char *choice =
        is_conversion ? "the output's name must end in .h5, .npy or .tif, or in .zarr, .ome.zarr, "
                        ".ome.tif, .nii, .nii.gz, .mrc, .csv, .tsv or .vdif"
                      : "the output is HDF5 or plain Zarr; end its name in .h5 or .zarr, and then "
                        "use 'splitbox convert' for .npy, .tif and other formats";
    if (!format->writer)
        sb_refuse("%s: names a format that splitbox does not write; %s", path, choice);
    if (!format->is_for_all && !is_conversion)
        sb_refuse("%s: names a format that only 'splitbox convert' writes; %s", path, choice);

    char *target = sb_follow_links(path);
    if (format_named(target, format) != format)
        sb_refuse("%s: is a link to %s, whose ending names another format", path, target);
    free(target);
}
