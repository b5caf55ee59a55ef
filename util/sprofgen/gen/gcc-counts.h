/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps that follow attribution by line in a profile for GCC. Each takes a @resolver without a
 * context, whose profile must not have its totals summed yet, and the inline stack of each scope.
 */
#ifndef __SPROFGEN_GEN_GCC_COUNTS_H
#define __SPROFGEN_GEN_GCC_COUNTS_H

#include "util/sprofgen/gen/context-resolver.h"
#include "util/sprofgen/gen/gcc-scopes.h"

/* Replace the count of each location that has statement markers by the count of those. */
void sp_gcc_scopes__count_statements(const struct sp_gcc_scopes *gcc,
				     const struct sp_counts *counts,
				     struct sp_context_resolver *resolver, const u32 *scope_stacks);
/* Count the entries of each instance in @gcc->outlined as calls of its function. */
void sp_gcc_scopes__count_outlined(struct sp_gcc_scopes *gcc, const struct sp_counts *counts,
				   struct sp_context_resolver *resolver, const u32 *scope_stacks);

#endif /* __SPROFGEN_GEN_GCC_COUNTS_H */
