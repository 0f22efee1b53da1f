/* The header of an MRC file, with the names that the format gives its fields. */
#ifndef SB_MRC_HEADER_H
#define SB_MRC_HEADER_H

#include "src/io/base/element.h"

/* A field of three entries is for X, Y and Z, unless its comment says columns, rows and
 * sections. */
struct sb_mrc_header {
    int32_t n[3]; /* Columns, rows and sections. */
    int32_t mode;
    int32_t nstart[3]; /* The numbers of the first column, row and section. */
    int32_t m[3];      /* The voxels along each side of the cell. */
    float cella[3];    /* Its sides, in angstroms. */
    float cellb[3];    /* Its angles, in degrees. */
    int32_t map[3];    /* The axis of columns, rows and sections: 1 is X, and 3 is Z. */
    float dmin, dmax, dmean;
    int32_t ispg;   /* The space group. */
    int32_t nsymbt; /* The bytes of the extended header, which follows this one. */
    int32_t extra[3];
    int32_t nversion;
    int32_t more_extra[10];
    int32_t imod_stamp, imod_flags;
    int32_t last_extra[9];
    float origin[3];
    char magic[4];
    uint8_t machst[4]; /* The byte order. */
    float rms;
    int32_t nlabl;
    char labels[10][80];
};

_Static_assert(sizeof(struct sb_mrc_header) == 1024, "the header must be packed");

enum { SB_MRC_2014 = 20140, SB_MRC_LITTLE_ENDIAN = 0x44, SB_MRC_BIG_ENDIAN = 0x11 };

/* Space groups. */
enum { SB_MRC_IMAGES = 0, SB_MRC_VOLUME = 1, SB_MRC_VOLUMES = 401, SB_MRC_LAST_VOLUMES = 630 };

enum { SB_MRC_MODES = 13 };

/* Returns the element type of a mode, or SB_ELEMENTS if splitbox does not know the mode. */
static inline enum sb_element sb_mrc_element(int32_t mode)
{
    switch (mode) {
    case 0:
        return SB_INT8;
    case 1:
        return SB_INT16;
    case 2:
        return SB_FLOAT32;
    case 4:
        return SB_COMPLEX64;
    case 6:
        return SB_UINT16;
    case 12:
        return SB_FLOAT16;
    default:
        return SB_ELEMENTS;
    }
}

#endif
