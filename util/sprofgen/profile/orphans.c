// SPDX-License-Identifier: GPL-2.0
/*
 * When the compiler merges the tails of two inlined copies of a function, the merged pseudo
 * probes lose their call site. Their counts belong to those copies: in the function's base
 * profile they would describe executions that have no entry, and the compiler would count the
 * function's callees twice.
 */
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/profile/passes.h"

struct orphan {
	u64 guid;
	u32 height; /* the complement of its depth */
	u32 node;
};

DEFINE_VEC(node_list, u32);

static bool is_orphan(const struct sp_profile *profile, u32 id)
{
	const struct sp_node *node = sp_profile__get_node(profile, id);

	return node->parent && profile->locations.v[node->location].line == SP_UNKNOWN_CALLSITE;
}

/* Appends the instances of the function @name that are inlined in @node, at any depth. */
static void find_instances(const struct sp_profile *profile, u32 node, u32 name,
			   struct node_list *instances)
{
	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		u32 child = record->child;

		if (!child || is_orphan(profile, child) ||
		    (profile->has_contexts &&
		     !(profile->nodes.v[child].flags & SP_NODE_WAS_INLINED)))
			continue;
		if (sp_profile__get_name(profile, child) == name)
			sp_vec__push(instances, child);
		else
			find_instances(profile, child, name, instances);
	}
}

/* Splits @orphan among @instances by their entry counts. Returns false if none was entered. */
static bool split_orphan(struct sp_profile *profile, u32 orphan, const struct node_list *instances)
{
	u64 nr_entries = 0;

	sp_vec__for_each(id, instances)
		sp_sat_add_to(&nr_entries, profile->nodes.v[*id].head_samples);
	if (!nr_entries)
		return false;
	sp_vec__for_each(id, instances) {
		u64 head_samples = profile->nodes.v[*id].head_samples;

		if (head_samples)
			sp_profile__add_tree(profile, *id, orphan, head_samples, nr_entries);
	}
	return true;
}

void sp_profile__distribute_orphans(struct sp_profile *profile)
{
	struct node_list instances = {}, unmatched = {};
	DECLARE_VEC(struct orphan) orphans = {};

	for (u32 id = 1; id < profile->nodes.nr; id++) {
		struct orphan orphan = { .height = UINT32_MAX, .node = id };

		if (!is_orphan(profile, id))
			continue;
		orphan.guid =
			sp_string_pool__get_guid(profile->names, sp_profile__get_name(profile, id));
		for (u32 node = id; node; node = profile->nodes.v[node].parent)
			orphan.height--;
		sp_vec__push(&orphans, orphan);
	}
	/* Deepest first, in an order that does not depend on ids wherever the order matters. */
	sp_vec__sort_by(&orphans, guid);
	sp_vec__sort_by(&orphans, height);
	sp_vec__for_each(orphan, &orphans) {
		instances.nr = 0;
		find_instances(profile, profile->nodes.v[orphan->node].parent,
			       sp_profile__get_name(profile, orphan->node), &instances);
		sp_profile__detach_node(profile, orphan->node);
		if (split_orphan(profile, orphan->node, &instances))
			sp_profile__delete_node(profile, orphan->node);
		else
			sp_vec__push(&unmatched, orphan->node);
	}
	sp_vec__for_each(id, &unmatched) {
		u32 root = sp_profile__findnew_root(profile, sp_profile__get_name(profile, *id));

		sp_profile__add_tree(profile, root, *id, 1, 1);
		sp_profile__delete_node(profile, *id);
	}
	sp_vec__free(&orphans);
	sp_vec__free(&instances);
	sp_vec__free(&unmatched);
}
