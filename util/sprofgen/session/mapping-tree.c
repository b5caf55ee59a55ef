// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/mapping-tree.h"

struct node {
	struct rb_node link;
	struct sp_mapping mapping;
};

static struct sp_mapping *get_mapping(struct rb_node *link)
{
	return &rb_entry(link, struct node, link)->mapping;
}

void sp_mappings__add_part(struct sp_mappings *mappings, struct sp_mapping mapping, u64 start,
			   u64 end)
{
	start = max(start, mapping.start);
	end = min(end, sp_sat_add(mapping.start, mapping.size));
	if (start >= end)
		return;
	if (mapping.pc)
		mapping.pc += start - mapping.start;
	mapping.start = start;
	mapping.size = end - start;
	sp_vec__push(mappings, mapping);
}

void sp_mapping_tree__insert(struct rb_root *tree, const struct sp_mapping *mapping)
{
	struct rb_node **slot = &tree->rb_node, *parent = NULL;
	struct node *node = sp_new_array(node, 1);

	while (*slot) {
		parent = *slot;
		if (mapping->start < get_mapping(parent)->start)
			slot = &parent->rb_left;
		else
			slot = &parent->rb_right;
	}
	node->mapping = *mapping;
	rb_link_node(&node->link, parent, slot);
	rb_insert_color(&node->link, tree);
}

/* Returns the last mapping that ends at or below @address, or else the first, or NULL if none. */
static struct rb_node *find_preceding(const struct rb_root *tree, u64 address)
{
	struct rb_node *found = NULL;

	for (struct rb_node *link = tree->rb_node; link;) {
		const struct sp_mapping *mapping = get_mapping(link);

		if (mapping->start + mapping->size <= address) {
			found = link;
			link = link->rb_right;
		} else {
			link = link->rb_left;
		}
	}
	return found ?: rb_first(tree);
}

void sp_mapping_tree__unmap(struct rb_root *tree, u64 start, u64 end)
{
	struct rb_node *link = find_preceding(tree, start), *next;
	struct sp_mappings remainders = {};

	for (; link && get_mapping(link)->start < end; link = next) {
		const struct sp_mapping *mapping = get_mapping(link);

		next = rb_next(link);
		if (mapping->start + mapping->size <= start)
			continue;
		sp_mappings__add_part(&remainders, *mapping, 0, start);
		sp_mappings__add_part(&remainders, *mapping, end, UINT64_MAX);
		rb_erase(link, tree);
		free(rb_entry(link, struct node, link));
	}
	sp_vec__for_each(remainder, &remainders)
		sp_mapping_tree__insert(tree, remainder);
	sp_vec__free(&remainders);
}

void sp_mapping_tree__clear(struct rb_root *tree)
{
	struct node *node, *next;

	rbtree_postorder_for_each_entry_safe(node, next, tree, link) free(node);
	*tree = RB_ROOT;
}

void sp_mapping_tree__list_around(const struct rb_root *tree, u64 start, u64 end,
				  struct sp_mappings *result)
{
	result->nr = 0;
	for (struct rb_node *link = find_preceding(tree, start); link; link = rb_next(link)) {
		sp_vec__push(result, *get_mapping(link));
		if (get_mapping(link)->start >= end)
			break;
	}
}
