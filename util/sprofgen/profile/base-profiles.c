// SPDX-License-Identifier: GPL-2.0
/*
 * Merged base profiles, after llvm-profdata's --generate-merged-base-profiles.
 *
 * When the compiler does not inline a nested callee, it merges the callee's counts into the
 * callee's base profile only if both functions are in the module that it is compiling. A copy in
 * the base profile reaches the callee in every module, and SP_NODE_DUPLICATED keeps the compiler
 * and the summary from counting the inlinee a second time.
 *
 * If the compiler does inline the callee, the copy overstates the function that remains. So an
 * inlinee is copied only where its base profile could otherwise make a hot function look cold.
 */
#include "util/sprofgen/profile/passes.h"

/* Copies are needed once the new inlinees have this many times the samples of the base profile. */
#define MAX_NESTED_RATIO 4
/* A function with at most this many records is inlined at nearly every call in its module. */
#define MAX_TRIVIAL_RECORDS 4

/* What the compiler inlined in the profiled binary, it can inline again. */
static bool is_new_inlinee(const struct sp_node *node)
{
	return node->parent && !(node->flags & SP_NODE_WAS_INLINED);
}

/* Returns, by name, the total samples of the function's new inlinees. The caller frees it. */
static u64 *sum_new_inlinees(const struct sp_profile *profile)
{
	u64 *totals = sp_new_array(totals, sp_string_pool__id_limit(profile->names));

	sp_profile__for_each_sampled(id, profile) {
		const struct sp_node *node = sp_profile__get_node(profile, id);

		if (is_new_inlinee(node))
			sp_sat_add_to(&totals[sp_profile__get_name(profile, id)],
				      node->total_samples);
	}
	return totals;
}

static bool needs_copy(const struct sp_node *inlinee, const struct sp_node *base, u64 nested_total)
{
	/*
	 * Some inlined copies of a trivial function leave no instruction, and so no inlinee in the
	 * profile. The compiler still subtracts their calls from the function's entry count.
	 */
	if (base->head_samples && base->nr <= MAX_TRIVIAL_RECORDS)
		return true;
	return is_new_inlinee(inlinee) && base->total_samples <= nested_total / MAX_NESTED_RATIO;
}

void sp_profile__merge_base_profiles(struct sp_profile *profile)
{
	u32 *copies = sp_new_array(copies, sp_string_pool__id_limit(profile->names));
	u64 *nested_totals = sum_new_inlinees(profile);
	DECLARE_VEC(u32) inlinees = {};

	sp_profile__for_each_sampled(id, profile) {
		struct sp_node *node = sp_profile__get_node(profile, id);
		u32 name = sp_profile__get_name(profile, id);
		u32 root = *sp_vec__get_or_grow(&profile->roots, name);

		if (node->parent &&
		    needs_copy(node, sp_profile__get_node(profile, root), nested_totals[name])) {
			node->flags |= SP_NODE_DUPLICATED;
			sp_vec__push(&inlinees, id);
		}
	}
	/* The copies are built apart from the roots, whose inlinees are still to be copied. */
	sp_vec__for_each(id, &inlinees) {
		u32 name = sp_profile__get_name(profile, *id);

		if (!copies[name])
			copies[name] = sp_profile__new_root(profile, name);
		sp_profile__add_tree(profile, copies[name], *id, 1, 1);
	}
	for (u32 name = 1; name < sp_string_pool__id_limit(profile->names); name++) {
		if (copies[name])
			sp_profile__add_root(profile, copies[name]);
	}
	profile->has_merged_bases = inlinees.nr;
	sp_vec__free(&inlinees);
	free(nested_totals);
	free(copies);
}
