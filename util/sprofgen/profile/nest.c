// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/passes.h"

struct nest_state {
	struct sp_profile *profile;
	struct sp_siblings pending; /* the children of each ancestor */
	DECLARE_VEC(u32) orphans;  /* roots, and nodes with no sampled caller */
};

static struct sp_record *find_body_record(struct sp_profile *profile, const struct sp_node *node,
					  u32 location)
{
	return sp_node__find_record(node, sp_profile__findnew_callsite(profile, location, 0));
}

/* Removes the call targets of each location that inlining left without a count. */
static void drop_calls_without_count(struct sp_profile *profile, const struct sp_node *node)
{
	sp_node__for_each_record(call, node) {
		const struct sp_record *body;

		if (!call->has_count || !profile->locations.v[call->location].callee)
			continue;
		body = find_body_record(profile, node, call->location);
		if (!body || !body->has_count)
			*call = (struct sp_record){ .location = call->location,
						    .child = call->child };
	}
}

/* Makes @child an inlinee: its calls are subtracted from the counts of @parent. */
static void inline_child(struct sp_profile *profile, u32 parent, u32 child)
{
	struct sp_node *node = sp_profile__get_node(profile, parent);
	u32 location = profile->nodes.v[child].location;
	struct sp_record *call = sp_node__find_record(node, location);
	struct sp_record *body = find_body_record(profile, node, location);
	u64 count = body ? min(call->count, body->count) : 0;

	sp_sat_add_to(&node->total_samples, profile->nodes.v[child].total_samples);
	if (node->total_samples != UINT64_MAX)
		node->total_samples -= min(node->total_samples, count);
	call->has_count = false;
	call->count = 0;
	if (body) {
		body->count -= count;
		body->has_count = !!body->count;
	}
}

static void nest_children(struct nest_state *nest_state, u32 node)
{
	struct sp_profile *profile = nest_state->profile;
	bool is_sampled = profile->nodes.v[node].flags & SP_NODE_SAMPLED;
	size_t first = nest_state->pending.nr, end;

	sp_profile__expand_zero_set(profile, node);
	sp_profile__list_children(profile, node, &nest_state->pending);
	end = nest_state->pending.nr;
	for (size_t i = first; i < end; i++) {
		u32 child = nest_state->pending.v[i].node;

		nest_children(nest_state, child);
		if (!(profile->nodes.v[child].flags & SP_NODE_SAMPLED)) {
			sp_profile__detach_node(profile, child);
		} else if (is_sampled) {
			inline_child(profile, node, child);
		} else {
			sp_profile__detach_node(profile, child);
			sp_vec__push(&nest_state->orphans, child);
		}
	}
	if (end > first)
		drop_calls_without_count(profile, sp_profile__get_node(profile, node));
	nest_state->pending.nr = first;
}

void sp_profile__nest(struct sp_profile *profile)
{
	struct nest_state nest_state = { .profile = profile };

	nest_children(&nest_state, 0);
	sp_vec__for_each(orphan, &nest_state.orphans)
		sp_profile__promote(profile, *orphan);
	profile->has_contexts = false;
	sp_vec__free(&nest_state.pending);
	sp_vec__free(&nest_state.orphans);
}
