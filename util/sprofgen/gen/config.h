/* SPDX-License-Identifier: GPL-2.0 */
/* The options that determine how counts become a profile. */
#ifndef __SPROFGEN_GEN_CONFIG_H
#define __SPROFGEN_GEN_CONFIG_H

#include <linux/types.h>

#include "util/sprofgen/counts/count-policy.h"

/* The outermost frames beyond this depth are omitted from a context. */
#define SP_MAX_CONTEXT_DEPTH 10000

struct sp_gcc_scopes;

/**
 * struct sp_gen_config - Options of profile generation. A negative limit means unlimited.
 * @policy: The counting rules.
 * @max_recursion: Length in frames of the longest cycle that is compressed.
 * @max_depth: Maximum number of callers in a context.
 * @max_call_depth: Maximum number of callers in a context that were not inlined.
 * @infer_tail_calls: Restore the frames that tail calls removed.
 * @preinline: Run the pre-inliner.
 * @merge_cold: Merge cold contexts into shorter ones.
 * @trim_cold: Remove cold profiles.
 * @cold_depth: Number of frames that a merged cold context keeps.
 * @nest: Convert contexts to nested profiles.
 * @jobs: Maximum number of threads.
 * @gcc: The program as GCC sees it, or NULL in a profile for LLVM. Not owned.
 */
struct sp_gen_config {
	const struct sp_count_policy *policy;
	int max_recursion;
	int max_depth;
	int max_call_depth;
	bool infer_tail_calls;
	bool preinline;
	bool merge_cold, trim_cold;
	unsigned int cold_depth;
	bool nest;
	unsigned int jobs;
	struct sp_gcc_scopes *gcc;
};

#endif /* __SPROFGEN_GEN_CONFIG_H */
