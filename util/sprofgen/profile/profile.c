// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/profile/profile.h"

#include "util/sprofgen/base/sort.h"

void sp_profile__init(struct sp_profile *profile, struct sp_string_pool *names)
{
	memset(profile, 0, sizeof(*profile));
	profile->names = names;
	sp_vec__get_or_grow(&profile->locations, 0);
	sp_vec__get_or_grow(&profile->nodes, 0);
}

void sp_profile__exit(struct sp_profile *profile)
{
	sp_vec__free(&profile->locations);
	sp_vec__free(&profile->nodes);
	sp_vec__free(&profile->roots);
	sp_vec__free(&profile->checksums);
	sp_vec__free(&profile->node_checksums);
	sp_vec__free(&profile->symbol_list);
	sp_vec__free(&profile->merges);
	sp_index__exit(&profile->location_index);
	sp_string_pool__exit(&profile->zero_sets);
	sp_arena__exit(&profile->arena);
}

/*
 * Arrays of records are recycled by size class: one class for each size up to EXACT_SIZES, then
 * powers of two. malloc() would need a third more memory and time.
 */
#define EXACT_BITS 4
#define EXACT_SIZES (1U << EXACT_BITS)

#define MERGE_BATCH_SIZE 16

static u32 get_size_class(u32 nr)
{
	return nr <= EXACT_SIZES ? nr : EXACT_SIZES - EXACT_BITS + 32 - __builtin_clz(nr - 1);
}

static size_t get_class_capacity(u32 class)
{
	return class <= EXACT_SIZES ? class : (size_t)EXACT_SIZES << (class - EXACT_SIZES);
}

static void free_records(struct sp_profile *profile, struct sp_node *node)
{
	void **free_list = &profile->free_records[get_size_class(node->nr)];

	if (node->records) {
		memcpy(node->records, free_list, sizeof(*free_list));
		*free_list = node->records;
	}
	node->records = NULL;
	node->nr = 0;
}

static struct sp_record *alloc_records(struct sp_profile *profile, u32 class)
{
	struct sp_record *records = profile->free_records[class];

	if (!records)
		return sp_arena__alloc(&profile->arena,
				       get_class_capacity(class) * sizeof(*records));
	memcpy(&profile->free_records[class], records, sizeof(void *));
	return records;
}

struct sp_record *sp_profile__insert_record(struct sp_profile *profile, struct sp_node *node,
					    u32 index, u32 location)
{
	u32 nr = node->nr, class = get_size_class(nr + 1);
	struct sp_record *records = node->records;

	if (!records || class != get_size_class(nr)) {
		records = alloc_records(profile, class);
		for (u32 i = 0; i < nr; i++)
			records[i + (i >= index)] = node->records[i];
		free_records(profile, node);
	} else {
		memmove(records + index + 1, records + index, (nr - index) * sizeof(*records));
	}
	records[index] = (struct sp_record){ .location = location };
	node->records = records;
	node->nr = nr + 1;
	return &records[index];
}

void sp_profile__add_call(struct sp_profile *profile, u32 node, u32 location, u64 count)
{
	sp_profile__add_count(profile, node, location, count);
	sp_profile__add_count(profile, node, sp_profile__findnew_callsite(profile, location, 0),
			      count);
	sp_sat_add_to(&profile->nodes.v[node].total_samples, count);
	profile->nodes.v[node].flags |= SP_NODE_SAMPLED;
}

static u32 add_node(struct sp_profile *profile, u32 parent, u32 location)
{
	sp_vec__push(&profile->nodes, { .parent = parent, .location = location });
	return profile->nodes.nr - 1;
}

u32 sp_profile__new_root(struct sp_profile *profile, u32 name)
{
	return add_node(profile, 0, sp_profile__findnew_location(profile, 0, 0, name));
}

u32 sp_profile__findnew_root(struct sp_profile *profile, u32 name)
{
	u32 *root = sp_vec__get_or_grow(&profile->roots, name);

	if (!*root)
		*root = sp_profile__new_root(profile, name);
	return *root;
}

u32 sp_profile__findnew_child(struct sp_profile *profile, u32 node, u32 location)
{
	struct sp_record *record = sp_profile__findnew_record(profile, node, location);

	if (!record->child)
		record->child = add_node(profile, node, location);
	return record->child;
}

u32 sp_profile__findnew_zero_set(struct sp_profile *profile, const u32 *locations, size_t nr)
{
	if (!nr)
		return 0;
	return sp_string_pool__intern_bytes(&profile->zero_sets, (const char *)locations,
					    nr * sizeof(*locations));
}

static const u32 *get_zero_set(const struct sp_profile *profile, u32 zero_set, size_t *nr)
{
	*nr = zero_set ? profile->zero_sets.strings.v[zero_set].len / sizeof(u32) : 0;
	return zero_set ? (const u32 *)profile->zero_sets.strings.v[zero_set].text : NULL;
}

static void add_zeroes(struct sp_profile *profile, u32 node, u32 zero_set)
{
	size_t nr;
	const u32 *locations = get_zero_set(profile, zero_set, &nr);

	for (size_t i = 0; i < nr; i++)
		sp_profile__add_count(profile, node, locations[i], 0);
}

void sp_profile__add_zero_set(struct sp_profile *profile, u32 id, u32 zero_set)
{
	struct sp_node *node = sp_profile__get_node(profile, id);

	if (!node->zero_set)
		node->zero_set = zero_set;
	else if (node->zero_set != zero_set)
		add_zeroes(profile, id, zero_set);
}

void sp_profile__expand_zero_set(struct sp_profile *profile, u32 node)
{
	add_zeroes(profile, node, profile->nodes.v[node].zero_set);
	profile->nodes.v[node].zero_set = 0;
}

u64 sp_profile__estimate_entry_count(const struct sp_profile *profile, u32 id)
{
	const struct sp_node *node = sp_profile__get_node(profile, id);
	u64 min_key = UINT64_MAX, count = 0;
	const u32 *zeroes;
	size_t nr;

	if (node->head_samples)
		return node->head_samples;
	sp_node__for_each_record(record, node) {
		const struct sp_line_location *location = &profile->locations.v[record->location];

		if (record->has_count && !location->callee &&
		    sp_line_location__key(location) <= min_key) {
			min_key = sp_line_location__key(location);
			count = record->count;
		}
	}
	zeroes = get_zero_set(profile, node->zero_set, &nr);
	for (size_t i = 0; i < nr && count; i++) {
		if (sp_line_location__key(&profile->locations.v[zeroes[i]]) < min_key)
			count = 0;
	}
	return count ?: !!node->total_samples;
}

void sp_profile__clear_node(struct sp_profile *profile, u32 id)
{
	struct sp_node *node = sp_profile__get_node(profile, id);
	u32 nr_kept = 0;

	sp_node__for_each_record(record, node) {
		if (record->child)
			node->records[nr_kept++] = (struct sp_record){
				.location = record->location,
				.child = record->child,
			};
	}
	if (nr_kept)
		node->nr = nr_kept;
	else
		free_records(profile, node);
	node->flags = 0;
	node->zero_set = 0;
	node->total_samples = 0;
	node->head_samples = 0;
}

void sp_profile__add_samples(struct sp_profile *profile, u32 to_id, const struct sp_node *from)
{
	struct sp_node *to = sp_profile__get_node(profile, to_id);

	sp_node__for_each_record(record, from) {
		if (record->has_count)
			sp_profile__add_count(profile, to_id, record->location, record->count);
	}
	if (from->zero_set)
		sp_profile__add_zero_set(profile, to_id, from->zero_set);
	sp_sat_add_to(&to->total_samples, from->total_samples);
	sp_sat_add_to(&to->head_samples, from->head_samples);
	to->flags |= from->flags & SP_NODE_SAMPLED;
}

void sp_profile__move_samples(struct sp_profile *profile, u32 to, u32 from)
{
	sp_profile__add_samples(profile, to, sp_profile__get_node(profile, from));
	sp_profile__clear_node(profile, from);
}

static u64 get_fraction(u64 count, u64 mul, u64 div)
{
	return mul == div ? count : sp_scale_count(count, mul, div);
}

void sp_profile__add_tree(struct sp_profile *profile, u32 to, u32 from, u64 mul, u64 div)
{
	/* By value, since adding a node moves all nodes. */
	const struct sp_node source = profile->nodes.v[from];
	struct sp_node *node = sp_profile__get_node(profile, to);

	node->flags |= source.flags & SP_NODE_SAMPLED;
	sp_sat_add_to(&node->total_samples, get_fraction(source.total_samples, mul, div));
	sp_sat_add_to(&node->head_samples, get_fraction(source.head_samples, mul, div));
	if (source.zero_set)
		sp_profile__add_zero_set(profile, to, source.zero_set);
	sp_node__for_each_record(record, &source) {
		u32 child;

		if (record->has_count)
			sp_profile__add_count(profile, to, record->location,
					      get_fraction(record->count, mul, div));
		if (!record->child)
			continue;
		child = sp_profile__findnew_child(profile, to, record->location);
		profile->nodes.v[child].flags |= profile->nodes.v[record->child].flags;
		sp_profile__add_tree(profile, child, record->child, mul, div);
	}
}

static void queue_merge(struct sp_profile *profile, u32 to, u32 from)
{
	__builtin_prefetch(sp_profile__get_node(profile, to));
	__builtin_prefetch(sp_profile__get_node(profile, from));
	sp_vec__push(&profile->merges, { to, from });
}

/*
 * Merges @from_id into @to_id, and queues the merges of their common children. The result has the
 * attributes of whichever node had samples first. With @is_shard, the two are one context that was
 * counted by two threads: the result has the attributes of both, and no SP_NODE_MOVED link is
 * needed.
 */
static void merge_node(struct sp_profile *profile, u32 to_id, u32 from_id, bool is_shard)
{
	struct sp_node *to = sp_profile__get_node(profile, to_id);
	struct sp_node *from = sp_profile__get_node(profile, from_id);
	bool takes_flags = (from->flags & SP_NODE_SAMPLED) && !(to->flags & SP_NODE_SAMPLED);

	if (is_shard)
		to->flags |= from->flags;
	else if (takes_flags)
		to->flags = from->flags;
	sp_profile__add_samples(profile, to_id, from);
	sp_node__for_each_record(record, from) {
		struct sp_record *match;

		if (!record->child)
			continue;
		match = sp_profile__findnew_record(profile, to_id, record->location);
		if (match->child) {
			queue_merge(profile, match->child, record->child);
		} else {
			match->child = record->child;
			profile->nodes.v[record->child].parent = to_id;
		}
	}
	free_records(profile, from);
	from->flags = takes_flags && !is_shard ? SP_NODE_MOVED : 0;
	from->parent = is_shard ? 0 : to_id;
}

/*
 * Merges breadth first, so that the cache misses of many merges overlap. Merges into one node
 * still happen in the order in which their roots were queued.
 */
static void run_queued_merges(struct sp_profile *profile, bool is_shard)
{
	for (size_t i = 0; i < profile->merges.nr;) {
		size_t end = min(profile->merges.nr, i + MERGE_BATCH_SIZE);

		for (size_t j = i; j < end; j++) {
			sp_node__prefetch(sp_profile__get_node(profile, profile->merges.v[j].to));
			sp_node__prefetch(sp_profile__get_node(profile, profile->merges.v[j].from));
		}
		for (; i < end; i++)
			merge_node(profile, profile->merges.v[i].to, profile->merges.v[i].from,
				   is_shard);
	}
	profile->merges.nr = 0;
}

void sp_profile__end_promotions(struct sp_profile *profile)
{
	run_queued_merges(profile, /*is_shard=*/false);
}

void sp_profile__detach_node(struct sp_profile *profile, u32 id)
{
	struct sp_node *node = sp_profile__get_node(profile, id);

	if (node->parent)
		sp_node__find_record(sp_profile__get_node(profile, node->parent), node->location)
			->child = 0;
	else
		profile->roots.v[sp_profile__get_name(profile, id)] = 0;
	node->parent = 0;
}

void sp_profile__begin_promotion(struct sp_profile *profile, u32 node)
{
	u32 name = sp_profile__get_name(profile, node),
	    *root = sp_vec__get_or_grow(&profile->roots, name);

	if (*root == node)
		return;
	if (profile->nodes.v[node].parent)
		sp_profile__detach_node(profile, node);
	if (*root) {
		queue_merge(profile, *root, node);
	} else {
		*root = node;
		profile->nodes.v[node].location = sp_profile__findnew_location(profile, 0, 0, name);
	}
}

void sp_profile__add_root(struct sp_profile *profile, u32 node)
{
	u32 *root = sp_vec__get_or_grow(&profile->roots, sp_profile__get_name(profile, node));

	if (*root)
		queue_merge(profile, *root, node);
	else
		*root = node;
	run_queued_merges(profile, /*is_shard=*/true);
}

static void combine_records(struct sp_profile *profile, struct sp_record *to,
			    const struct sp_record *from)
{
	to->has_count |= from->has_count;
	sp_sat_add_to(&to->count, from->count);
	if (!to->child)
		to->child = from->child;
	else if (from->child)
		queue_merge(profile, to->child, from->child);
}

void sp_profile__add_records(struct sp_profile *profile, u32 id, struct sp_records records)
{
	struct sp_node *node = sp_profile__get_node(profile, id);
	u32 nr_old = node->nr, nr_new = 0, old = 0;

	/* Combine the records whose locations are known, and keep the others in @records. */
	sp_vec__sort_by(&records, location);
	sp_vec__for_each(record, &records) {
		while (old < nr_old && node->records[old].location < record->location)
			old++;
		if (old < nr_old && node->records[old].location == record->location)
			combine_records(profile, &node->records[old], record);
		else if (nr_new && records.v[nr_new - 1].location == record->location)
			combine_records(profile, &records.v[nr_new - 1], record);
		else
			records.v[nr_new++] = *record;
	}
	if (nr_new) {
		u32 nr = nr_old + nr_new;
		struct sp_record *merged = alloc_records(profile, get_size_class(nr));

		for (u32 i = nr; i--;) {
			if (nr_old && (!nr_new || node->records[nr_old - 1].location >
							  records.v[nr_new - 1].location))
				merged[i] = node->records[--nr_old];
			else
				merged[i] = records.v[--nr_new];
		}
		free_records(profile, node);
		node->records = merged;
		node->nr = nr;
	}
	run_queued_merges(profile, /*is_shard=*/true);
}

void sp_profile__delete_node(struct sp_profile *profile, u32 id)
{
	struct sp_node *node = sp_profile__get_node(profile, id);

	sp_node__for_each_record(record, node) {
		if (record->child)
			sp_profile__delete_node(profile, record->child);
	}
	free_records(profile, node);
	*node = (struct sp_node){ .location = node->location };
}
