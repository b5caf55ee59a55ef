/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of code addresses. */
#ifndef __SPROFGEN_BINARY_PC_SET_H
#define __SPROFGEN_BINARY_PC_SET_H

#include <linux/types.h>
#include <stddef.h>

#include "util/sprofgen/base/mem.h"

/* The pcs are sorted and distinct after sp_pc_set__sort(). */
DEFINE_VEC(sp_pc_set, u32);

void sp_pc_set__sort(struct sp_pc_set *pcs);
/* Returns whether the sorted set @pcs has an element in [@start, @end). */
bool sp_pc_set__intersects(const struct sp_pc_set *pcs, u32 start, u32 end);

#endif /* __SPROFGEN_BINARY_PC_SET_H */
