/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code layout of a binary, as Propeller applies it: for each sampled function, the order of
 * its hot blocks, and the order of those functions. The compiler moves all other blocks of a
 * sampled function to its cold part. This corresponds to llvm-propeller's CodeLayout.
 */
#ifndef __SPROFGEN_LAYOUT_LAYOUT_H
#define __SPROFGEN_LAYOUT_LAYOUT_H

#include "util/sprofgen/layout/block-counts.h"

/**
 * struct sp_function_layout - the layout of one function of the address map
 * @nr_hot_blocks: length of its block order; 0 if it was not observed
 * @has_cold_part: some block is not in that order
 * @hot_size: bytes in the hot blocks
 * @executed_bytes: sum of size times weight over the hot blocks
 * @jump_weight_before: weight of the taken edges between its blocks in the profiled binary
 * @jump_weight_after: the same in the new order
 * @first_name: index of its first name in sp_layout.names
 * @nr_names: number of its symbols that a profile can name
 * @unit_name: string ID of its source file, if another function has one of its names; else 0
 * @is_ambiguous: no profile can tell it from another sampled function
 */
struct sp_function_layout {
	u32 nr_hot_blocks;
	bool has_cold_part;
	u32 hot_size;
	u64 executed_bytes;
	u64 jump_weight_before, jump_weight_after;
	u32 first_name, nr_names;
	u32 unit_name;
	bool is_ambiguous;
};

/**
 * struct sp_layout - the layout of a binary; starts as all zeroes
 * @map: the blocks of the sampled functions, which the user reads before sp_layout__compute()
 * @keep_cold_blocks: set by the user to split no function; cold blocks then end the block order
 * @counts: their weights
 * @functions: by function of @map
 * @block_order: indexes of blocks; each function's order starts at its first_block
 * @function_order: the indexes of the observed functions
 * @names: string IDs of symbol names, by function
 * @strings: the pool of the symbol and unit names
 */
struct sp_layout {
	struct sp_bb_addr_map map;
	bool keep_cold_blocks;
	struct sp_bb_counts counts;
	struct sp_function_layout *functions;
	u32 *block_order;
	DECLARE_VEC(u32) function_order;
	DECLARE_VEC(u32) names;
	struct sp_string_pool strings;
};

/* Iterates over pointers to the string IDs of @function, a struct sp_function_layout. */
#define sp_layout__for_each_name(name, layout, function)                   \
	for (const u32 *name = (layout)->names.v + (function)->first_name; \
	     name < (layout)->names.v + (function)->first_name + (function)->nr_names; name++)

/* Orders the blocks and functions on up to @jobs threads. See sp_bb_counts__init() for @program. */
void sp_layout__compute(struct sp_layout *layout, const struct sp_counts *counts,
			const struct sp_program *program, unsigned int jobs);

/**
 * sp_layout__name_functions() - find the names by which a profile refers to each function
 * @layout: after sp_layout__compute()
 * @symbol_file: the file that has the symbol table
 * @dwarf_file: the file that has the DWARF, if any does
 *
 * Return: 0, or a negative errno after a message.
 */
int sp_layout__name_functions(struct sp_layout *layout, const struct sp_image *symbol_file,
			      const struct sp_image *dwarf_file);
void sp_layout__exit(struct sp_layout *layout);

#endif /* __SPROFGEN_LAYOUT_LAYOUT_H */
