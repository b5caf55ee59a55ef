/* SPDX-License-Identifier: GPL-2.0 */
/* Passes over a whole profile, in the order in which sp_generate_profile() runs them. */
#ifndef __SPROFGEN_PROFILE_PASSES_H
#define __SPROFGEN_PROFILE_PASSES_H

#include "util/sprofgen/profile/profile.h"

/* In place of a call probe's index, which starts at 1, for an inlinee that lost its call site. */
#define SP_UNKNOWN_CALLSITE 0

/*
 * For a profile by probes: splits each inlinee at SP_UNKNOWN_CALLSITE among the instances of its
 * function in the same caller, or else adds it to the function's base profile.
 */
void sp_profile__distribute_orphans(struct sp_profile *profile);
/* Raises the count of each location in @node to at least the sum of its call targets. */
void sp_node__update_callsite_counts(struct sp_profile *profile, u32 node);
/* Adds the total of each inlinee to its caller's, in a profile without contexts. */
void sp_profile__sum_totals(struct sp_profile *profile);

/**
 * struct sp_cold_policy - what to do with cold contexts and functions
 * @threshold: a node whose total is below this is cold
 * @merge: merge each cold context into the context of its innermost @depth frames
 * @depth: the number of frames that merging keeps, at least 1
 * @trim: remove the nodes that are still cold after merging
 * @roots_only: only base profiles can be cold
 */
struct sp_cold_policy {
	u64 threshold;
	bool merge;
	u32 depth;
	bool trim;
	bool roots_only;
};

void sp_profile__trim_and_merge_cold(struct sp_profile *profile,
				     const struct sp_cold_policy *policy);
/* Multiplies every count by @mul / @div. */
void sp_profile__scale(struct sp_profile *profile, u64 mul, u64 div);
/* Turns calling contexts into inlinees, as LLVM's ProfileConverter does. */
void sp_profile__nest(struct sp_profile *profile);

/* After nesting, copies inlinees to their base profiles where the compiler may need them. */
void sp_profile__merge_base_profiles(struct sp_profile *profile);
/* Removes the compiler-generated functions that have one name but different code in each object. */
void sp_profile__drop_ambiguous(struct sp_profile *profile);

/*
 * Prepares the profile for a writer. Afterwards zero sets are expanded, and each record has a
 * count or a child. Location ids, and so records, are sorted by line and discriminator, with the
 * location's own count before its callees, which are sorted by name.
 */
void sp_profile__finalize(struct sp_profile *profile);

/* Returns the sort key of siblings in LLVM's context trie, on which some decisions depend. */
static inline u64 sp_profile__get_sibling_key(const struct sp_profile *profile,
					      const struct sp_line_location *location)
{
	return sp_string_pool__get_guid(profile->names, location->callee) +
	       33 * sp_pack_u32_pair(location->discriminator, location->line);
}

struct sp_sibling {
	u64 key;
	u32 node;
};

DEFINE_VEC(sp_siblings, struct sp_sibling);

/* Appends the children of @node, or the roots if it is 0, sorted by that key. */
void sp_profile__list_children(const struct sp_profile *profile, u32 node,
			       struct sp_siblings *list);

#endif /* __SPROFGEN_PROFILE_PASSES_H */
