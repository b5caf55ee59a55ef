/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The control-flow graph of a function, built from its instructions, its jump tables and the
 * recorded targets of its indirect jumps. It covers all code with the function's name, so clones
 * and functions with the same name give it several entries. A call ends a block.
 */
#ifndef __SPROFGEN_PROGRAM_CFG_H
#define __SPROFGEN_PROGRAM_CFG_H

#include "util/sprofgen/program/program.h"

/* An invalid block index. */
#define SP_NO_BLOCK (~0U)

/**
 * struct sp_block - a basic block
 * @start: pc of its first instruction
 * @last: pc of its last instruction
 * @end: pc after its last instruction
 * @nr_insns: number of instructions
 * @kind: kind of its last instruction
 * @is_entry: calls enter the function here
 * @first_edge: index of its first outgoing edge in sp_cfg.edges
 * @nr_edges: number of outgoing edges
 */
struct sp_block {
	u32 start, last, end;
	u32 nr_insns;
	enum sp_insn_kind kind;
	bool is_entry;
	u32 first_edge, nr_edges;
};

/**
 * struct sp_edge - a control-flow edge
 * @from: index of the source block
 * @to: index of the target block, or SP_NO_BLOCK if the edge leaves the function
 * @target: pc of the target
 * @taken: it is a taken branch, not a fall-through or the return from a call
 */
struct sp_edge {
	u32 from, to;
	u32 target;
	bool taken;
};

/* A known target of an indirect jump, as sp_pack_u32_pair(source pc, target pc). */
struct sp_jump {
	u64 key;
};

DEFINE_VEC(sp_jumps, struct sp_jump);

struct sp_cfg {
	u32 name;
	DECLARE_VEC(struct sp_block) blocks; /* by address */
	DECLARE_VEC(struct sp_edge) edges;
};

/*
 * Calls @visit with the graph of each function of @program, in order of address,
 * until it returns nonzero, which is then returned. Sorts @jumps.
 */
int sp_cfg__visit_all(const struct sp_program *program, struct sp_jumps *jumps,
		      int (*visit)(void *arg, const struct sp_cfg *cfg), void *arg);

/* Returns the index of the block that contains @pc, or SP_NO_BLOCK. */
static inline u32 sp_cfg__find(const struct sp_cfg *cfg, u32 pc)
{
	const struct sp_block *block = sp_vec__find_le(&cfg->blocks, start, pc);

	return block && pc < block->end ? block - cfg->blocks.v : SP_NO_BLOCK;
}

#endif /* __SPROFGEN_PROGRAM_CFG_H */
