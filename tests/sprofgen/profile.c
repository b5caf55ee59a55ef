// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/profile. */
#include "suite.h"
#include "util/sprofgen/profile/passes.h"
#include "util/sprofgen/profile/shard.h"

#define NR_LINES 40

static void subtract_counts(const struct sp_profile *profile, u32 node, u64 sums[][NR_LINES])
{
	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		sums[sp_profile__get_name(profile, node)]
		    [profile->locations.v[record->location].line] -= record->count;
		if (record->child)
			subtract_counts(profile, record->child, sums);
	}
}

static u32 add_random_context(struct sp_profile *profile)
{
	u32 node = sp_profile__findnew_root(profile, 1 + get_random_below(3));

	for (u32 depth = get_random_below(6); depth; depth--) {
		u32 line = get_random_below(2), callee = 1 + get_random_below(3);

		node = sp_profile__findnew_child(
			profile, node, sp_profile__findnew_location(profile, line, 0, callee));
	}
	return node;
}

DEFINE_CASE(context_merging)
{
	struct sp_string_pool names = {};

	add_function_names(&names);
	for (int iteration = 0; iteration < 200; iteration++) {
		struct sp_cold_policy policy = { .threshold = 3000,
						 .merge = true,
						 .depth = 1 + get_random_below(3) };
		u64 sums[NR_FUNCTIONS + 1][NR_LINES] = {};
		struct sp_profile profile;

		sp_profile__init(&profile, &names);
		profile.has_contexts = true;
		for (int i = 0; i < 500; i++) {
			u32 node = add_random_context(&profile), line = get_random_below(NR_LINES);

			sp_profile__add_count(&profile, node,
					      sp_profile__findnew_location(&profile, line, 0, 0),
					      i);
			profile.nodes.v[node].total_samples += i;
			profile.nodes.v[node].flags |= SP_NODE_SAMPLED;
			sums[sp_profile__get_name(&profile, node)][line] += i;
			if (i % 20 == 0)
				sp_profile__promote(&profile, add_random_context(&profile));
		}
		sp_profile__trim_and_merge_cold(&profile, &policy);
		sp_profile__finalize(&profile);
		sp_vec__for_each(root, &profile.roots)
			subtract_counts(&profile, *root, sums);
		for (u32 i = 0; i < ARRAY_SIZE(sums) * NR_LINES; i++)
			CHECK(!sums[i / NR_LINES][i % NR_LINES]);
		sp_profile__exit(&profile);
	}
	sp_string_pool__exit(&names);
	return TEST_OK;
}

static bool are_trees_equal(const struct sp_profile *a, u32 x, const struct sp_profile *b, u32 y)
{
	const struct sp_node *left = sp_profile__get_node(a, x),
			     *right = sp_profile__get_node(b, y);

	if (left->nr != right->nr || left->total_samples != right->total_samples ||
	    left->flags != right->flags)
		return false;
	for (u32 i = 0; i < left->nr; i++) {
		const struct sp_record *p = &left->records[i], *q = &right->records[i];

		if (memcmp(&a->locations.v[p->location], &b->locations.v[q->location],
			   sizeof(struct sp_line_location)) ||
		    p->count != q->count || !p->child != !q->child)
			return false;
		if (p->child && (p->child <= x || a->nodes.v[p->child].parent != x ||
				 !are_trees_equal(a, p->child, b, q->child)))
			return false;
	}
	return true;
}

/* Adds one sample to the context and line that @bits select. */
static void add_sample(struct sp_profile *profile, u64 bits)
{
	u32 node = sp_profile__findnew_root(profile, 1 + bits % 3);

	for (u32 depth = bits >> 2 & 3; depth; depth--)
		node = sp_profile__findnew_child(
			profile, node,
			sp_profile__findnew_location(profile, bits >> 8 * depth & 1, 0,
						     1 + (bits >> 8 * depth & 255) % 3));
	sp_profile__add_count(profile, node,
			      sp_profile__findnew_location(profile, (bits >> 32) % NR_LINES, 0, 0),
			      1);
	profile->nodes.v[node].total_samples++;
	profile->nodes.v[node].flags |= SP_NODE_SAMPLED | (bits >> 63 ? SP_NODE_WAS_INLINED : 0);
}

DEFINE_CASE(shards)
{
	struct sp_string_pool names = {};

	add_function_names(&names);
	for (int iteration = 0; iteration < 200; iteration++) {
		struct sp_profile expected, merged, *shards[3] = { &merged };

		sp_profile__init(&expected, &names);
		sp_profile__init(&merged, &names);
		sp_profile__findnew_location(&merged, get_random_below(NR_LINES), 0, 0);
		for (size_t i = 1; i < ARRAY_SIZE(shards); i++)
			shards[i] = sp_profile__new_shard(&merged);
		for (u32 remaining = get_random_below(300); remaining; remaining--) {
			u64 bits = get_random_u64();

			add_sample(&expected, bits);
			add_sample(shards[get_random_below(ARRAY_SIZE(shards))], bits);
		}
		for (size_t i = 1; i < ARRAY_SIZE(shards); i++)
			sp_profile__merge_shard(&merged, shards[i], 2);
		sp_profile__finalize(&expected);
		sp_profile__finalize(&merged);
		for (u32 name = 1; name <= 3; name++)
			CHECK(are_trees_equal(&merged, *sp_vec__get_or_grow(&merged.roots, name),
					      &expected,
					      *sp_vec__get_or_grow(&expected.roots, name)));
		sp_profile__exit(&expected);
		sp_profile__exit(&merged);
	}
	sp_string_pool__exit(&names);
	return TEST_OK;
}
