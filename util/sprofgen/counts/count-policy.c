// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/count-policy.h"

static const struct sp_count_policy default_policy = {
	.restore_callers = true,
	.filter_branch_entries = true,
	.skip_kernel_entries = true,
	.resolve_thunks = true,
	.decode_pauth_branches = true,
	.correct_metadata = true,
	.distribute_orphan_probes = true,
	.filter_inlinees = true,
	.merge_base_profiles = true,
	.complete_line_contexts = true,
};

static const struct sp_count_policy profgen_policy = {
	.ignore_periods = true,
	.drop_prolog_epilog = true,
};

const struct sp_count_policy *sp_count_policy__get(bool profgen_compat)
{
	return profgen_compat ? &profgen_policy : &default_policy;
}
