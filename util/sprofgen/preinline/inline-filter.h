/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Predicts which calls LLVM's sample loader can inline.
 *
 * The pre-inliner must nest no other call: the caller would lose the count of the call,
 * and the callee's counts would stay in a profile that the callee's module never reads.
 */
#ifndef __SPROFGEN_PREINLINE_INLINE_FILTER_H
#define __SPROFGEN_PREINLINE_INLINE_FILTER_H

#include "util/sprofgen/profile/profile.h"
#include "util/sprofgen/program/program.h"

/* Every unit that calls the function has its definition. */
#define SP_ANY_UNIT UINT32_MAX

/**
 * struct sp_inline_filter - what decides whether a call can be inlined
 * @profile: the profile with contexts that is being pre-inlined
 * @units: by function name, the compilation unit that defines it, 0 if that is unknown, or
 *	   SP_ANY_UNIT
 */
struct sp_inline_filter {
	const struct sp_profile *profile;
	u32 *units;
};

void sp_inline_filter__init(struct sp_inline_filter *filter, const struct sp_profile *profile,
			    const struct sp_program *program);
void sp_inline_filter__exit(struct sp_inline_filter *filter);

/* Whether @node, which the profiled binary calls @count times, can be inlined into @root. */
bool sp_inline_filter__accepts(const struct sp_inline_filter *filter, u32 root, u32 node,
			       u64 count);

#endif /* __SPROFGEN_PREINLINE_INLINE_FILTER_H */
