/* SPDX-License-Identifier: GPL-2.0 */
/* The order in which the writers emit the functions and call targets of a finalized profile. */
#ifndef __SPROFGEN_FORMAT_WRITE_ORDER_H
#define __SPROFGEN_FORMAT_WRITE_ORDER_H

#include "util/sprofgen/profile/profile.h"

/**
 * struct sp_ordered_node - A top-level profile of a file.
 * @key: The complement of its total samples.
 * @node: Its node id.
 * @context: Its index in &sp_write_order.by_context.
 */
struct sp_ordered_node {
	u64 key;
	u32 node;
	u32 context;
};

/**
 * struct sp_write_order - The top-level profiles: the roots or, with contexts, all sampled nodes.
 * @sorted_names: All name ids in strcmp() order, terminated by 0.
 * @by_context: The node ids, sorted by name or context.
 * @by_total: The same nodes, sorted by descending total samples.
 * @frames: The result of sp_write_order__get_frames().
 * @calls: The result of sp_write_order__find_calls().
 */
struct sp_write_order {
	u32 *sorted_names;
	DECLARE_VEC(u32) by_context;
	DECLARE_VEC(struct sp_ordered_node) by_total;
	DECLARE_VEC(u32) frames;
	DECLARE_VEC(const struct sp_record *) calls;
};

void sp_write_order__init(struct sp_write_order *order, const struct sp_profile *profile);
void sp_write_order__exit(struct sp_write_order *order);

/* Sets @order->frames to @node and its ancestors, innermost first. */
void sp_write_order__get_frames(struct sp_write_order *order, const struct sp_profile *profile,
				u32 node);
/* Sets @order->calls to the call targets at the location of @body, by descending count. */
void sp_write_order__find_calls(struct sp_write_order *order, const struct sp_profile *profile,
				const struct sp_node *node, const struct sp_record *body);

static inline bool sp_record__is_inlinee(const struct sp_record *record,
					 const struct sp_profile *profile)
{
	return record->child && !profile->has_contexts;
}

#endif /* __SPROFGEN_FORMAT_WRITE_ORDER_H */
