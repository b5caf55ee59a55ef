/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The conditional and indirect branches of the sampled functions, and the counts of their targets.
 */
#ifndef __SPROFGEN_ANALYSIS_BRANCH_SITES_H
#define __SPROFGEN_ANALYSIS_BRANCH_SITES_H

#include "util/sprofgen/analysis/mispredicts.h"

enum sp_branch_kind {
	SP_SITE_CONDITIONAL,  /* targets: taken, then not taken */
	SP_SITE_SWITCH,	/* targets by address */
	SP_SITE_INDIRECT_CALL, /* or tail call; the most frequent target first */
	SP_SITE_INDIRECT_JUMP, /* never observed, and without a table */
};

/* Counts are in the units of the profile. */
struct sp_branch_target {
	u32 target;  /* a pc, or SP_PC_OUTSIDE */
	u64 count;
};

/**
 * struct sp_branch_site - a conditional or indirect branch
 * @pc: its pc
 * @function: index in sp_branch_sites.functions
 * @kind: its kind, which determines the order of its targets
 * @first_target: index in sp_branch_sites.targets
 * @nr_targets: number of targets
 * @condition: 1 + the index in sp_branch_sites.conditions of the condition that has it, or 0
 * @total: sum of the counts of its targets; 0 if it was never observed
 * @mispredicts: its executions and mispredictions
 * @trip_count: mean source iterations of the loop that it ends, or 0
 * @unrolled: source iterations per machine iteration; included in @trip_count
 * @is_latch: it decides whether a loop continues
 */
struct sp_branch_site {
	u32 pc;
	u32 function;
	enum sp_branch_kind kind;
	u32 first_target, nr_targets;
	u32 condition;
	u64 total;
	struct sp_mispredict_counts mispredicts;
	double trip_count;
	u32 unrolled;
	bool is_latch;
};

/* `a || b` or `a && b`. Its first target is the one that comes first in the source. */
struct sp_condition {
	struct sp_branch_target targets[2];
	u32 first_term, nr_terms; /* in sp_branch_sites.terms */
};

/* A sampled function, and the number of times that it was entered. */
struct sp_function_entry {
	u32 name, pc;
	u64 count;
};

struct sp_branch_sites {
	const struct sp_mispredicts *mispredicts;
	DECLARE_VEC(struct sp_branch_site) sites;
	DECLARE_VEC(struct sp_branch_target) targets;
	DECLARE_VEC(struct sp_condition) conditions;
	DECLARE_VEC(u32) terms;	/* pcs */
	DECLARE_VEC(struct sp_function_entry) functions;	 /* by address */
	DECLARE_VEC(struct sp_entry) hottest; /* the values index @sites */
};

/**
 * sp_branch_sites__init() - collect the branch sites of a binary
 * @sites: receives the result; release it with sp_branch_sites__exit()
 * @mispredicts: the binary and its counts; must outlive @sites
 * @by_llvm: the discriminators are LLVM's, which encode the unroll factor of a loop
 */
void sp_branch_sites__init(struct sp_branch_sites *sites, const struct sp_mispredicts *mispredicts,
			   bool by_llvm);
void sp_branch_sites__exit(struct sp_branch_sites *sites);

/* Returns whether @block ends in a branch with more than one possible target. */
static inline bool sp_block__is_branch_site(const struct sp_block *block)
{
	return block->kind == SP_INSN_COND || block->kind == SP_INSN_JUMP_INDIRECT ||
	       block->kind == SP_INSN_CALL_INDIRECT;
}

/* Returns the smallest divisor that brings every count within the 32 bits of a branch weight. */
static inline u64 sp_branch_targets__get_divisor(const struct sp_branch_target *targets, u32 nr)
{
	u64 max_count = 1;

	for (u32 i = 0; i < nr; i++)
		max_count = max(max_count, targets[i].count);
	return (max_count - 1) / UINT32_MAX + 1;
}

/* A nonzero count gives a nonzero weight. */
static inline u32 sp_branch_target__get_weight(const struct sp_branch_target *target, u64 divisor)
{
	return divisor == 1 ? target->count : sp_scale_count(target->count, 1, divisor);
}

#endif /* __SPROFGEN_ANALYSIS_BRANCH_SITES_H */
