/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instances of each function in a stored profile, and their samples. An instance is a
 * top-level profile, an inlinee or a context. An inlinee that is SP_NODE_DUPLICATED, and everything
 * in it, is omitted, because a base profile has the same counts.
 */
#ifndef __SPROFGEN_PROFILE_FUNCTION_INDEX_H
#define __SPROFGEN_PROFILE_FUNCTION_INDEX_H

#include "util/sprofgen/profile/profile.h"

/**
 * struct sp_indexed_function - The sums over the instances of one function.
 * @samples: The total samples of the instances, less those of their inlinees.
 * @total_samples: The total samples of its top-level profiles, which include their inlinees.
 * @head_samples: The head samples of its top-level profiles.
 * @first_instance: The node of its first instance, or 0.
 * @nr_instances: The number of instances.
 */
struct sp_indexed_function {
	u64 samples, total_samples, head_samples;
	u32 first_instance, nr_instances;
};

/**
 * struct sp_function_index - The functions of a profile.
 * @profile: The profile, whose nodes must not change. A parent's id is below its children's.
 * @functions: By name id, below @nr_names.
 * @nr_names: The id limit of the profile's string pool when the index was built.
 * @node_samples: By node: its total samples, less those of its inlinees; 0 if it is omitted.
 * @next_instance: By node: the next instance of the same function, or 0.
 * @is_duplicated: By node: it is omitted.
 * @nr_functions: The number of functions that have an instance.
 * @nr_instances: The number of instances.
 * @samples: The sum of @node_samples.
 */
struct sp_function_index {
	struct sp_profile *profile;
	struct sp_indexed_function *functions;
	u32 nr_names;
	u64 *node_samples;
	u32 *next_instance;
	bool *is_duplicated;
	u32 nr_functions, nr_instances;
	u64 samples;
};

void sp_function_index__init(struct sp_function_index *index, struct sp_profile *profile);
void sp_function_index__exit(struct sp_function_index *index);

/* Returns @samples as a fraction of all samples, or 0 if there are none. */
static inline double sp_function_index__get_share(const struct sp_function_index *index,
						  u64 samples)
{
	return index->samples ? (double)samples / index->samples : 0;
}

/* Returns whether @node is one of the instances. */
static inline bool sp_function_index__has_node(const struct sp_function_index *index, u32 node)
{
	return (index->profile->nodes.v[node].flags & SP_NODE_SAMPLED) &&
	       !index->is_duplicated[node];
}

#define sp_function_index__for_each_instance(node, index, name)        \
	for (u32 node = (index)->functions[name].first_instance; node; \
	     node = (index)->next_instance[node])

/* Returns the child of @record, or 0 if it has none or a base profile has the child's counts. */
static inline u32 sp_record__get_counted_child(const struct sp_record *record,
					       const struct sp_profile *profile)
{
	return record->child && !(profile->nodes.v[record->child].flags & SP_NODE_DUPLICATED) ?
		       record->child :
		       0;
}

/* Sorts @entries, whose values are name ids, by descending key and then by name. */
void sp_sort_names_by_key(struct sp_entries *entries, const struct sp_string_pool *names);

#endif /* __SPROFGEN_PROFILE_FUNCTION_INDEX_H */
