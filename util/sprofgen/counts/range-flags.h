/* SPDX-License-Identifier: GPL-2.0 */
/* Checks branch ranges against the instructions, like isValidFallThroughRange() in llvm-profgen. */
#ifndef __SPROFGEN_COUNTS_RANGE_FLAGS_H
#define __SPROFGEN_COUNTS_RANGE_FLAGS_H

#include "util/sprofgen/binary/insn-cache.h"
#include "util/sprofgen/counts/counts.h"

/* Return the enum sp_branch_range_flags of the range with the pcs @start, @from and @to. */
u32 sp_branch_range__compute_flags(struct sp_insn_cache *cache, u32 start, u32 from, u32 to);

#endif /* __SPROFGEN_COUNTS_RANGE_FLAGS_H */
