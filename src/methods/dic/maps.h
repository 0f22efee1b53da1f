/* Makes maps of displacement and strain for a block of frames, by fitting subsets. The fits of the
 * whole frames are the starting point. */
#ifndef SB_DIC_MAPS_H
#define SB_DIC_MAPS_H

#include "src/methods/dic/dic.h"

/* Fills the operands of the maps, and returns how many subsets have failed. It overwrites the
 * pyramid.
 */
int64_t sb_map_subsets(const struct sb_dic *dic, const struct sb_block_buffers *buffers,
                       const struct sb_fit *fits);

#endif
