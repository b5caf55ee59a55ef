// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/passes.h"

#include <linux/string.h>

#include "util/sprofgen/base/sort.h"

void sp_node__update_callsite_counts(struct sp_profile *profile, u32 node)
{
	DECLARE_VEC(struct sp_entry) calls = {};
	u64 sum = 0;

	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		if (record->has_count && profile->locations.v[record->location].callee)
			sp_vec__push(&calls,
				     { sp_profile__findnew_callsite(profile, record->location, 0),
				       record->count });
	}
	sp_vec__sort_by(&calls, key);
	sp_vec__for_each(call, &calls) {
		struct sp_record *body = sp_profile__findnew_record(profile, node, call->key);

		sum = sp_sat_add(call > calls.v && call[-1].key == call->key ? sum : 0,
				 call->value);
		body->count = max(body->count, sum);
		body->has_count = true;
	}
	sp_vec__free(&calls);
}

void sp_profile__sum_totals(struct sp_profile *profile)
{
	/* No node has been merged yet, so each child has a higher id than its parent. */
	for (u32 id = profile->nodes.nr; --id;) {
		struct sp_node *node = sp_profile__get_node(profile, id);

		/* A deleted node is not in the tree. */
		if (!node->parent &&
		    *sp_vec__get_or_grow(&profile->roots, sp_profile__get_name(profile, id)) != id)
			continue;
		node->flags = SP_NODE_SAMPLED;
		if (node->parent)
			sp_sat_add_to(&profile->nodes.v[node->parent].total_samples,
				      node->total_samples);
	}
}

/* Inlinees are removed with their function, but callees have profiles of their own. */
static void remove_samples(struct sp_profile *profile, u32 node)
{
	if (profile->has_contexts) {
		sp_profile__clear_node(profile, node);
	} else {
		sp_profile__detach_node(profile, node);
		sp_profile__delete_node(profile, node);
	}
}

/* Returns the context that consists of the innermost @depth frames of @node. */
static u32 findnew_truncated_context(struct sp_profile *profile, u32 node, u32 depth)
{
	u32 parent = profile->nodes.v[node].parent, location = profile->nodes.v[node].location;

	if (depth <= 1 || !parent)
		return sp_profile__findnew_root(profile, sp_profile__get_name(profile, node));
	return sp_profile__findnew_child(
		profile, findnew_truncated_context(profile, parent, depth - 1), location);
}

void sp_profile__trim_and_merge_cold(struct sp_profile *profile,
				     const struct sp_cold_policy *policy)
{
	u32 nr = profile->nodes.nr;

	/* Classify all nodes before merging increases any total. */
	sp_profile__for_each_sampled(id, profile) {
		struct sp_node *node = sp_profile__get_node(profile, id);

		if (node->total_samples < policy->threshold &&
		    !(policy->roots_only && node->parent))
			node->flags = SP_NODE_SAMPLED | SP_NODE_MARKED;
	}
	for (u32 id = 1; id < nr && policy->merge; id++) {
		bool is_cold = profile->nodes.v[id].flags & SP_NODE_MARKED;
		u32 to = is_cold ? findnew_truncated_context(profile, id, policy->depth) : id;

		if (to == id)
			continue;
		if (!(profile->nodes.v[to].flags & SP_NODE_SAMPLED))
			profile->nodes.v[to].flags = SP_NODE_MARKED;
		sp_profile__move_samples(profile, to, id);
	}
	sp_profile__for_each_sampled(id, profile) {
		struct sp_node *node = sp_profile__get_node(profile, id);
		bool is_cold = (node->flags & SP_NODE_MARKED) &&
			       node->total_samples < policy->threshold;

		node->flags &= ~SP_NODE_MARKED;
		if (is_cold && policy->trim)
			remove_samples(profile, id);
	}
}

void sp_profile__scale(struct sp_profile *profile, u64 mul, u64 div)
{
	sp_profile__for_each_sampled(id, profile) {
		struct sp_node *node = sp_profile__get_node(profile, id);

		node->total_samples = sp_scale_count(node->total_samples, mul, div);
		node->head_samples = sp_scale_count(node->head_samples, mul, div);
		sp_node__for_each_record(record, node)
			record->count = sp_scale_count(record->count, mul, div);
	}
}

void sp_profile__drop_ambiguous(struct sp_profile *profile)
{
	bool *ambiguous = sp_new_array(ambiguous, sp_string_pool__id_limit(profile->names));

	for (u32 name = 1; name < sp_string_pool__id_limit(profile->names); name++) {
		const char *text = sp_string_pool__get(profile->names, name);

		ambiguous[name] = strstarts(text, "__tls_init") ||
				  strstarts(text, "__cxx_global_var_init");
	}
	sp_profile__for_each_sampled(id, profile) {
		if (ambiguous[sp_profile__get_name(profile, id)])
			remove_samples(profile, id);
	}
	free(ambiguous);
}

void sp_profile__list_children(const struct sp_profile *profile, u32 node, struct sp_siblings *list)
{
	const struct sp_node *parent = sp_profile__get_node(profile, node);
	struct sp_siblings added = { .nr = list->nr };

	sp_node__for_each_record(record, parent) {
		const struct sp_line_location *location = &profile->locations.v[record->location];

		if (record->child)
			sp_vec__push(list, { sp_profile__get_sibling_key(profile, location),
					     record->child });
	}
	for (u32 name = 1; !node && name < profile->roots.nr; name++) {
		if (profile->roots.v[name])
			sp_vec__push(list, { sp_string_pool__get_guid(profile->names, name),
					     profile->roots.v[name] });
	}
	if (list->nr - added.nr > 1) {
		added.v = list->v + added.nr;
		added.nr = list->nr - added.nr;
		sp_vec__sort_by(&added, key);
	}
}
