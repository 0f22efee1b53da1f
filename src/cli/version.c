/* What this build is made of. */
#include <expat.h>
#include <jansson.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "kernels/cuda/gpu.h"
#include "mpi/transport/cuda_aware.h"
#include "src/base/host.h"
#include "src/cli/help.h"
#include "src/io/base/inflate.h"
#include "src/io/hdf5/format.h"
#include "src/io/images/plane.h"
#include "src/io/nifti/header.h"
#include "src/io/zarr/format.h"

void sb_print_version(void)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    struct sb_text gpu = sb_gpu_version(), hdf5 = sb_hdf5_version();
    sb_append(&hdf5, ", parallel");
    if (sb_libdeflate_version())
        sb_append(&hdf5, ", with libdeflate %s", sb_libdeflate_version());

    printf("splitbox %s\n", SB_VERSION);
    printf("gpu      %s\n", *gpu.text ? gpu.text : "not built");
    printf("cpu      FFTW (%s), OpenMP %d\n", sb_fftw_version(), _OPENMP);
    printf("MPI      %.*s, %s\n", (int)strcspn(mpi, ",\n"), mpi,
           sb_mpi_cuda_problem() ? "host buffers only" : "takes device buffers");
    printf("HDF5     %s\n", hdf5.text);
    printf("Zarr     %s\n", sb_zarr_version().text);
    printf("images   libtiff %s, libpng %s\n", sb_tiff_version().text, sb_png_version());
    printf("NIfTI    %s\n", sb_nifti_version().text);
    printf("libyaml  %s\n", yaml_get_version_string());
    XML_Expat_Version expat = XML_ExpatVersionInfo();
    printf("expat    %d.%d.%d\n", expat.major, expat.minor, expat.micro);
    printf("Jansson  %s\n", JANSSON_VERSION);
}
