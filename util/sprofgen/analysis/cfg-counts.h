/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Maps a binary's ranges onto the control-flow graph of each function, as block and edge counts.
 *
 * A branch stack shows neither the range before its oldest branch nor the one after its newest.
 * Blocks and edges count only what lies between the two, so that a branch is as likely to be
 * observed taken as not taken. All counts are weights.
 */
#ifndef __SPROFGEN_ANALYSIS_CFG_COUNTS_H
#define __SPROFGEN_ANALYSIS_CFG_COUNTS_H

#include "util/sprofgen/counts/observations.h"
#include "util/sprofgen/program/cfg.h"

/**
 * struct sp_block_counts - the weights of a basic block
 * @count: executions of its last instruction
 * @in: inflow according to the branches; differs from @count where a branch stack has a gap
 * @out: outflow, likewise
 * @entered: inflow through branches that are not edges of the graph, such as calls
 * @mispredicted: executions of its branch that have the branch stack's mispredict flag
 * @taken: taken executions of its branch. Like a profile's call counts, this includes the oldest
 *	branch of each stack
 * @returned_to: returns to its first instruction, also including the oldest branch
 */
struct sp_block_counts {
	u64 count;
	u64 in, out;
	u64 entered;
	u64 mispredicted;
	u64 taken, returned_to;
};

/**
 * struct sp_cfg_counts - the weights of one function; valid only during the visit
 * @program: the binary
 * @counts: its counts
 * @cfg: the function's graph
 * @blocks: by block of @cfg
 * @edges: by edge of @cfg. The edge past a call has the count of the call
 * @targets: the indirect branches of the whole binary, including the oldest of each stack,
 *	sorted by sp_pack_u32_pair(from, to)
 */
struct sp_cfg_counts {
	const struct sp_program *program;
	const struct sp_counts *counts;
	const struct sp_cfg *cfg;
	DECLARE_VEC(struct sp_block_counts) blocks;
	DECLARE_VEC(u64) edges;
	struct sp_entries targets;
};

/* Calls @visit for each function with a nonzero count, in address order. */
void sp_cfg_counts__visit_all(const struct sp_program *program, const struct sp_counts *counts,
			      void (*visit)(void *arg, const struct sp_cfg_counts *cfg_counts),
			      void *arg);

/*
 * For counts without edges: given sp_block_counts.count of each block, fills in the other counts. A
 * block's inflow or outflow is then below its count only if the counts of all its neighbors are.
 */
void sp_cfg_counts__estimate_edges(struct sp_cfg_counts *cfg_counts);

#define sp_block__for_each_edge(id, block) \
	for (u32 id = (block)->first_edge; id < (block)->first_edge + (block)->nr_edges; id++)

#endif /* __SPROFGEN_ANALYSIS_CFG_COUNTS_H */
