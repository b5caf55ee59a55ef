/* SPDX-License-Identifier: GPL-2.0 */
/* A mutable set of disjoint mappings, sorted by address. A change takes logarithmic time. */
#ifndef __SPROFGEN_SESSION_MAPPING_TREE_H
#define __SPROFGEN_SESSION_MAPPING_TREE_H

#include <linux/rbtree.h>

#include "util/sprofgen/unwind/address-space.h"

DEFINE_VEC(sp_mappings, struct sp_mapping);

/* Appends the part of @mapping from address @start to @end, unless that is empty. */
void sp_mappings__add_part(struct sp_mappings *mappings, struct sp_mapping mapping, u64 start,
			   u64 end);

/* @mapping must not overlap a mapping in @tree. */
void sp_mapping_tree__insert(struct rb_root *tree, const struct sp_mapping *mapping);
/* Removes the addresses from @start to @end, which can shorten or split a mapping. */
void sp_mapping_tree__unmap(struct rb_root *tree, u64 start, u64 end);
void sp_mapping_tree__clear(struct rb_root *tree);

/*
 * Replaces the contents of @result with the mappings that overlap the addresses from @start to
 * @end, and the nearest mapping on each side, in address order.
 */
void sp_mapping_tree__list_around(const struct rb_root *tree, u64 start, u64 end,
				  struct sp_mappings *result);

#endif /* __SPROFGEN_SESSION_MAPPING_TREE_H */
