// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/write-order.h"

#include "util/sprofgen/base/sort.h"

/* Records are sorted by location and callee, so this visits contexts in LLVM's order. */
static void list_contexts(struct sp_write_order *order, const struct sp_profile *profile, u32 id)
{
	const struct sp_node *node = sp_profile__get_node(profile, id);

	if (node->flags & SP_NODE_SAMPLED) {
		sp_vec__push(&order->by_total, { .key = ~node->total_samples,
						 .node = id,
						 .context = order->by_context.nr });
		sp_vec__push(&order->by_context, id);
	}
	sp_node__for_each_record(record, node) {
		if (record->child && profile->has_contexts)
			list_contexts(order, profile, record->child);
	}
}

void sp_write_order__init(struct sp_write_order *order, const struct sp_profile *profile)
{
	*order = (struct sp_write_order){ .sorted_names =
						  sp_string_pool__get_sorted_ids(profile->names) };
	for (const u32 *name = order->sorted_names; *name; name++) {
		if (*name < profile->roots.nr && profile->roots.v[*name])
			list_contexts(order, profile, profile->roots.v[*name]);
	}
	sp_vec__sort_by(&order->by_total, key);
}

void sp_write_order__exit(struct sp_write_order *order)
{
	free(order->sorted_names);
	sp_vec__free(&order->by_context);
	sp_vec__free(&order->by_total);
	sp_vec__free(&order->frames);
	sp_vec__free(&order->calls);
}

void sp_write_order__get_frames(struct sp_write_order *order, const struct sp_profile *profile,
				u32 node)
{
	for (order->frames.nr = 0; node; node = profile->nodes.v[node].parent)
		sp_vec__push(&order->frames, node);
}

static int cmp_calls_by_count(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_record *a = *(void *const *)left, *b = *(void *const *)right;

	return sp_cmp(b->count, a->count) ?: sp_cmp(a->location, b->location);
}

void sp_write_order__find_calls(struct sp_write_order *order, const struct sp_profile *profile,
				const struct sp_node *node, const struct sp_record *body)
{
	const struct sp_line_location *locations = profile->locations.v;

	order->calls.nr = 0;
	for (const struct sp_record *call = body + 1; call < node->records + node->nr; call++) {
		if (sp_line_location__key(&locations[call->location]) !=
		    sp_line_location__key(&locations[body->location]))
			break;
		if (call->has_count)
			sp_vec__push(&order->calls, call);
	}
	sp_vec__sort(&order->calls, cmp_calls_by_count, NULL);
}
