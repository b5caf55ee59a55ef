/* SPDX-License-Identifier: GPL-2.0 */
/* The rules by which samples become counts, and counts a profile. */
#ifndef __SPROFGEN_COUNTS_COUNT_POLICY_H
#define __SPROFGEN_COUNTS_COUNT_POLICY_H

#include <stdbool.h>

/**
 * struct sp_count_policy - each decision in which the default and llvm-profgen differ
 * @ignore_periods: every sample has the weight 1, whatever its period
 * @drop_prolog_epilog: drop a sample whose callchain is empty, or starts in a prolog or epilog
 * @restore_callers: repair callchains that disagree with the branch stack or the instructions
 * @filter_branch_entries: omit wrong-path entries and interrupts from branch stacks
 * @skip_kernel_entries: join the user-space ranges on both sides of a kernel entry
 * @resolve_thunks: a branch to a thunk counts as the branch that the thunk implements
 * @decode_pauth_branches: decode branches that authenticate their target, such as retaa
 * @correct_metadata: correct the probes and DWARF that do not describe the linked code
 * @distribute_orphan_probes: probes that lost their call site count in the inlined instances
 * @filter_inlinees: the pre-inliner nests only calls that the compiler can inline
 * @merge_base_profiles: copy nested callees to their base profiles
 * @complete_line_contexts: contexts by line have the same records as a flat profile
 */
struct sp_count_policy {
	bool ignore_periods;
	bool drop_prolog_epilog;
	bool restore_callers;
	bool filter_branch_entries;
	bool skip_kernel_entries;
	bool resolve_thunks;
	bool decode_pauth_branches;
	bool correct_metadata;
	bool distribute_orphan_probes;
	bool filter_inlinees;
	bool merge_base_profiles;
	bool complete_line_contexts;
};

/* Returns one of two constant policies: the default, or that of --profgen-compat. */
const struct sp_count_policy *sp_count_policy__get(bool profgen_compat);

#endif /* __SPROFGEN_COUNTS_COUNT_POLICY_H */
