// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/preinline. */
#include "suite.h"
#include "util/sprofgen/preinline/callgraph.h"
#include "util/sprofgen/preinline/preinliner.h"

DEFINE_CASE(candidates)
{
	static const u64 counts[] = { 0, 1, 1ULL << 32, UINT64_MAX };
	struct sp_candidate candidates[60];

	for (u32 i = 0; i < ARRAY_SIZE(candidates); i++) {
		candidates[i] = (struct sp_candidate){
			.count = counts[get_random_below(4)],
			.guid = counts[get_random_below(4)],
			.size = get_random_below(3),
		};
	}
	for (u32 i = 0; i < ARRAY_SIZE(candidates) * ARRAY_SIZE(candidates); i++) {
		const struct sp_candidate *a = &candidates[i / ARRAY_SIZE(candidates)],
					  *b = &candidates[i % ARRAY_SIZE(candidates)];
		bool are_equal = a->count == b->count && a->size == b->size && a->guid == b->guid;
		bool precedes = sp_candidate__precedes(a, b);

		CHECK(are_equal ? !precedes : precedes != sp_candidate__precedes(b, a));
		CHECK(a->size || !b->size || precedes);
		CHECK(!a->size != !b->size || a->count <= b->count || precedes);
		CHECK(a->count != b->count || a->size >= b->size || precedes);
		CHECK(a->count != b->count || a->size != b->size || a->guid <= b->guid || precedes);
		for (const struct sp_candidate *c = candidates;
		     precedes && c < candidates + ARRAY_SIZE(candidates); c++)
			CHECK(!sp_candidate__precedes(b, c) || sp_candidate__precedes(a, c));
	}
	return TEST_OK;
}

static int check_call_order(const struct sp_string_pool *names)
{
	u32 reaches[NR_FUNCTIONS + 1] = {}, visited = 0;
	struct sp_callgraph graph = {};

	for (u32 name = 1; name <= NR_FUNCTIONS; name++)
		sp_callgraph__add(&graph, 0, name, 0);
	for (u32 remaining = get_random_below(25); remaining; remaining--) {
		u32 caller = 1 + get_random_below(NR_FUNCTIONS),
		    callee = 1 + get_random_below(NR_FUNCTIONS);

		sp_callgraph__add(&graph, caller, callee, get_random_below(5));
		reaches[caller] |= 1 << callee;
	}
	for (u32 via = 1; via <= NR_FUNCTIONS; via++) {
		for (u32 name = 1; name <= NR_FUNCTIONS; name++)
			reaches[name] |= reaches[name] >> via & 1 ? reaches[via] : 0;
	}
	sp_callgraph__sort(&graph, names, 0);
	CHECK(graph.order.nr == NR_FUNCTIONS);
	sp_vec__for_each(name, &graph.order) {
		CHECK(!(visited >> *name & 1));
		/* A callee comes earlier only within a cycle. */
		for (u32 callee = 1; callee <= NR_FUNCTIONS; callee++)
			CHECK(!((visited & reaches[*name]) >> callee & 1) ||
			      reaches[callee] >> *name & 1);
		visited |= 1 << *name;
	}
	sp_callgraph__exit(&graph);
	return TEST_OK;
}

DEFINE_CASE(call_order)
{
	struct sp_string_pool names = {};

	add_function_names(&names);
	for (int i = 0; i < 2000; i++)
		CHECK(!check_call_order(&names));
	sp_string_pool__exit(&names);
	return TEST_OK;
}
