/* SPDX-License-Identifier: GPL-2.0 */
/* Adds one profile to another, as FunctionSamples::merge() does for llvm-profdata. */
#ifndef __SPROFGEN_PROFILE_MERGE_H
#define __SPROFGEN_PROFILE_MERGE_H

#include "util/sprofgen/profile/profile.h"

/**
 * struct sp_merge_conflicts - The instances that a merge omitted because their checksums differ.
 * @nr_instances: Their number.
 * @samples: The sum of their total samples, multiplied by the weight.
 * @hottest_name: The name of the one with the most samples, in the destination's string pool.
 * @hottest_samples: Its total samples, multiplied by the weight.
 */
struct sp_merge_conflicts {
	u64 nr_instances, samples;
	u32 hottest_name;
	u64 hottest_samples;
};

/**
 * sp_profile__merge() - Add @weight times the counts of @from to @to.
 * @to: The destination. It can be empty, and needs sp_profile__finalize() afterwards.
 * @from: A finalized or stored profile. It can have another string pool, and is not changed.
 * @weight: The factor for the counts of @from, at least 1. Counts saturate.
 * @conflicts: Accumulates the omitted instances.
 *
 * Unless @to is empty, the two must agree in @by_probes and @has_contexts. A function or inlinee
 * that both have keeps the attributes that it has in @to. If its probe checksums differ, the probe
 * indexes are incompatible, so the instance in @from is omitted with all its inlinees.
 */
void sp_profile__merge(struct sp_profile *to, const struct sp_profile *from, u64 weight,
		       struct sp_merge_conflicts *conflicts);
/*
 * Like sp_profile__merge(), but renames functions. @name_map has, for each id in @from->names, an
 * id in @to->names. Functions that map to the same name are added together.
 */
void sp_profile__merge_renamed(struct sp_profile *to, const struct sp_profile *from, u64 weight,
			       const u32 *name_map, struct sp_merge_conflicts *conflicts);

/* Interns all of @from in @to. Returns the new ids, indexed by old id. The caller frees them. */
u32 *sp_map_names(struct sp_string_pool *to, const struct sp_string_pool *from);

#endif /* __SPROFGEN_PROFILE_MERGE_H */
