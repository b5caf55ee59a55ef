/* SPDX-License-Identifier: GPL-2.0 */
/* Maps the ranges and branches of a binary to the blocks of its address map. */
#ifndef __SPROFGEN_LAYOUT_BLOCK_COUNTS_H
#define __SPROFGEN_LAYOUT_BLOCK_COUNTS_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/bb-addr-map.h"
#include "util/sprofgen/program/program.h"

/**
 * struct sp_bb_counts - the weights of the blocks, edges and calls of an address map
 * @blocks: by index in sp_bb_addr_map.blocks; 0 for a block that was not observed
 * @first_clones: by block, the index of the first block of its function that has its ID
 * @edges: the edges within functions, sorted by sp_pack_u32_pair() of two block indexes
 * @calls: calls and tail calls, sorted by sp_pack_u32_pair() of two function indexes
 * @mapped_weight: weight of the valid ranges that are in the map
 * @unmapped_weight: weight of the other valid ranges
 * @jump_weight: weight of the jumps between blocks of one function
 * @mid_block_weight: the part of @jump_weight whose target is not the start of a block
 *
 * Of the clones of a block, the first has all the weight.
 */
struct sp_bb_counts {
	u64 *blocks;
	u32 *first_clones;
	struct sp_entries edges, calls;
	u64 mapped_weight, unmapped_weight;
	u64 jump_weight, mid_block_weight;
};

/* @program is read only if @counts has inferred ranges, whose edges it must estimate. */
void sp_bb_counts__init(struct sp_bb_counts *bb_counts, const struct sp_bb_addr_map *map,
			const struct sp_counts *counts, const struct sp_program *program);
void sp_bb_counts__exit(struct sp_bb_counts *bb_counts);

#endif /* __SPROFGEN_LAYOUT_BLOCK_COUNTS_H */
