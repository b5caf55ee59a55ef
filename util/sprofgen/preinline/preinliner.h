/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pre-inliner, llvm-profgen's CSPreInliner. It decides for the whole program which contexts
 * the compiler should inline. The others are merged into their function's base profile, which the
 * compiler cannot do across modules.
 */
#ifndef __SPROFGEN_PREINLINE_PREINLINER_H
#define __SPROFGEN_PREINLINE_PREINLINER_H

#include "util/sprofgen/profile/summary.h"
#include "util/sprofgen/program/program.h"

struct sp_candidate {
	u64 count;  /* of calls */
	u64 guid;
	u32 size;
	u32 node;
};

/* Orders candidates: those of size 0 first, then by higher count, smaller size and higher GUID. */
static inline bool sp_candidate__precedes(const struct sp_candidate *a,
					  const struct sp_candidate *b)
{
	if (!a->size != !b->size)
		return !a->size;
	if (a->count != b->count)
		return a->count > b->count;
	if (a->size != b->size)
		return a->size < b->size;
	return a->guid > b->guid;
}

/**
 * sp_preinline() - mark the contexts to inline, and merge all others into base profiles
 * @profile: a profile with contexts
 * @program: gives the sizes of functions
 * @sampled: a pc in each sampled function
 * @filter_inlinees: mark only what the compiler can inline; see inline-filter.h
 * @jobs: the maximum number of threads
 * @summary: receives the summary of @profile as it was before the call
 */
void sp_preinline(struct sp_profile *profile, const struct sp_program *program,
		  const struct sp_pc_set *sampled, bool filter_inlinees, unsigned int jobs,
		  struct sp_summary *summary);

#endif /* __SPROFGEN_PREINLINE_PREINLINER_H */
