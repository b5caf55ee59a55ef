// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/function-index.h"

#include "util/sprofgen/base/sort.h"

void sp_function_index__init(struct sp_function_index *index, struct sp_profile *profile)
{
	bool *is_duplicated = sp_new_array(is_duplicated, profile->nodes.nr);

	*index = (struct sp_function_index){
		.profile = profile,
		.is_duplicated = is_duplicated,
		.nr_names = sp_string_pool__id_limit(profile->names),
		.node_samples = sp_calloc_dense(profile->nodes.nr, sizeof(u64)),
		.next_instance = sp_calloc_dense(profile->nodes.nr, sizeof(u32)),
	};
	index->functions = sp_calloc_dense(index->nr_names, sizeof(*index->functions));
	for (u32 id = 1; id < profile->nodes.nr; id++) {
		const struct sp_node *node = sp_profile__get_node(profile, id);
		u64 *parent_samples = &index->node_samples[node->parent];

		is_duplicated[id] = node->parent && (is_duplicated[node->parent] ||
						     (node->flags & SP_NODE_DUPLICATED));
		if (!(node->flags & SP_NODE_SAMPLED))
			continue;
		index->node_samples[id] = is_duplicated[id] ? 0 : node->total_samples;
		if (!profile->has_contexts)
			*parent_samples -= min(*parent_samples, node->total_samples);
	}
	for (u32 id = profile->nodes.nr; --id;) {
		const struct sp_node *node = sp_profile__get_node(profile, id);
		struct sp_indexed_function *function =
			&index->functions[sp_profile__get_name(profile, id)];

		if (!sp_function_index__has_node(index, id))
			continue;
		index->next_instance[id] = function->first_instance;
		function->first_instance = id;
		if (!function->nr_instances++)
			index->nr_functions++;
		index->nr_instances++;
		sp_sat_add_to(&index->samples, index->node_samples[id]);
		sp_sat_add_to(&function->samples, index->node_samples[id]);
		if (profile->has_contexts || !node->parent) {
			sp_sat_add_to(&function->total_samples, node->total_samples);
			sp_sat_add_to(&function->head_samples, node->head_samples);
		}
	}
}

void sp_function_index__exit(struct sp_function_index *index)
{
	free(index->is_duplicated);
	free(index->functions);
	free(index->node_samples);
	free(index->next_instance);
}

static int cmp_keys_and_names(const void *left, const void *right, void *names)
{
	const struct sp_entry *a = left, *b = right;

	return sp_cmp(b->key, a->key) ?:
					strcmp(sp_string_pool__get(names, a->value),
					       sp_string_pool__get(names, b->value));
}

void sp_sort_names_by_key(struct sp_entries *entries, const struct sp_string_pool *names)
{
	sp_vec__sort(entries, cmp_keys_and_names, names);
}
