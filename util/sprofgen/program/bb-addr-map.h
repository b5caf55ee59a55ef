/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads .llvm_bb_addr_map, in which clang 18 and later list the address and the ID of each machine
 * basic block. Propeller profiles refer to blocks by those IDs.
 */
#ifndef __SPROFGEN_PROGRAM_BB_ADDR_MAP_H
#define __SPROFGEN_PROGRAM_BB_ADDR_MAP_H

#include "util/sprofgen/binary/image.h"
#include "util/sprofgen/binary/pc-set.h"

enum sp_bb_flags {
	SP_BB_LANDING_PAD = 1 << 2,
	SP_BB_FALLS_THROUGH = 1 << 3,
	SP_BB_INDIRECT_BRANCH = 1 << 4,
};

/**
 * struct sp_bb - a machine basic block; calls do not end it, and it can be empty
 * @start: pc of its first byte
 * @end: pc after its last byte
 * @id: its ID in its function; the clones of a block share one
 * @flags: a mask of enum sp_bb_flags
 * @hash: clang's hash of its instructions, if the function has hashes
 */
struct sp_bb {
	u32 start, end;
	u32 id, flags;
	u64 hash;
};

/**
 * struct sp_bb_function - a function
 * @entry: pc of its symbol
 * @first_block: index of its entry block in sp_bb_addr_map.blocks
 * @nr_blocks: number of blocks in all its ranges; not 0
 * @has_hashes: it was compiled with -mllvm -emit-bb-hash
 */
struct sp_bb_function {
	u32 entry;
	u32 first_block, nr_blocks;
	bool has_hashes;
};

/**
 * struct sp_bb_range - a contiguous part of a function, whose blocks are in address order
 * @start: its first pc
 * @end: the end of its last block
 * @function: index in sp_bb_addr_map.functions
 * @first_block: index in sp_bb_addr_map.blocks
 * @nr_blocks: number of blocks; not 0
 */
struct sp_bb_range {
	u32 start, end;
	u32 function;
	u32 first_block, nr_blocks;
};

/**
 * struct sp_bb_addr_map - the blocks of the selected functions; all zeroes is an empty map
 * @functions: in the order of the section
 * @blocks: by function
 * @ranges: sorted and disjoint after sp_bb_addr_map__sort()
 * @min_version: the lowest format version of any function, selected or not; 0 if there is none
 */
struct sp_bb_addr_map {
	DECLARE_VEC(struct sp_bb_function) functions;
	DECLARE_VEC(struct sp_bb) blocks;
	DECLARE_VEC(struct sp_bb_range) ranges;
	u8 min_version;
};

bool sp_image__has_bb_addr_map(const struct sp_image *image);

/**
 * sp_bb_addr_map__read() - read all address maps of a file
 * @map: is empty; call sp_bb_addr_map__exit() in any case
 * @file: the binary, or its debug file
 * @selected_pcs: sorted; only the functions that contain one of these are kept
 *
 * Return: 0, or a negative errno after a message.
 */
int sp_bb_addr_map__read(struct sp_bb_addr_map *map, const struct sp_image *file,
			 const struct sp_pc_set *selected_pcs);
void sp_bb_addr_map__exit(struct sp_bb_addr_map *map);

/* The two steps of sp_bb_addr_map__read(): once for each section, then once at the end. */
int sp_bb_addr_map__parse(struct sp_bb_addr_map *map, const struct sp_image *file,
			  struct sp_bytes section, const struct sp_pc_set *selected_pcs);
void sp_bb_addr_map__sort(struct sp_bb_addr_map *map);

/* Returns the range that contains @pc, or NULL. */
const struct sp_bb_range *sp_bb_addr_map__find_range(const struct sp_bb_addr_map *map, u32 pc);
/* Returns the index of the block that contains @pc, or that follows the padding at @pc. */
u32 sp_bb_addr_map__find_block(const struct sp_bb_addr_map *map, const struct sp_bb_range *range,
			       u32 pc);

#endif /* __SPROFGEN_PROGRAM_BB_ADDR_MAP_H */
