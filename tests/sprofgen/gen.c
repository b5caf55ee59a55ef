// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/gen. */
#include "suite.h"
#include "util/sprofgen/gen/gcc-names.h"
#include "util/sprofgen/gen/recursion.h"

static u32 compress_recursion_naively(u32 *frames, u32 nr, u32 max_block)
{
	for (u32 block = 1; block <= max_block; block++) {
		for (u32 index = 0; index + 2 * block <= nr;) {
			if (memcmp(frames + index, frames + index + block, block * sizeof(u32))) {
				index++;
				continue;
			}
			nr -= block;
			memmove(frames + index, frames + index + block, (nr - index) * sizeof(u32));
		}
	}
	return nr;
}

DEFINE_CASE(recursion)
{
	for (int i = 0; i < 50000; i++) {
		u32 frames[40], expected[40], nr = get_random_below(40),
					      nr_functions = 1 + get_random_below(5);
		int max_block = (int)get_random_below(6) - 1;
		u32 nr_expected;

		for (u32 index = 0; index < nr; index++)
			frames[index] = get_random_below(nr_functions);
		memcpy(expected, frames, nr * sizeof(u32));
		nr_expected = compress_recursion_naively(expected, nr,
							 max_block < 0 ? (int)nr : max_block);
		CHECK(sp_compress_recursion(frames, nr, max_block) == nr_expected);
		CHECK(!memcmp(frames, expected, nr_expected * sizeof(u32)));
	}
	return TEST_OK;
}

#define choose_random(array) ((array)[get_random_below(ARRAY_SIZE(array))])

static const char *const scopes[] = {
	"3MD4",		  "4RC4E",	    "8_Rb_tree",    "2C4",
	"5arrayIiLm16EE", "4pairIS0_S1A_E", "3fooILb1ET_E", "3BoxISt6vectorIcSaIcEEE",
	"1AB5cxx11",	  "12_GLOBAL__N_1", "4ZoneIA64_cE",
};
static const char *const unified_names[] = { "C4Ev", "D4Ev", "C4IiEET_", "CI43FooEi", "C4B3tagEv" };
static const char *const symbols[] = { "C2Ev", "D0Ev", "CI23FooEi", "3MD4Ev", "clEv", "2C4Ei" };

/* A constructor is recognized by its position in a mangled name, whatever the identifiers are. */
DEFINE_CASE(gcc_names)
{
	struct sp_buffer name = {};
	bool is_correct = true;

	for (int iteration = 0; iteration < 10000 && is_correct; iteration++) {
		bool is_symbol = iteration % 2;

		name.nr = 0;
		sp_buffer__append_str(&name, "_ZN");
		for (int depth = get_random_below(5); depth >= 0; depth--)
			sp_buffer__append_str(&name, choose_random(scopes));
		sp_buffer__append_str(&name, is_symbol ? choose_random(symbols) :
							 choose_random(unified_names));
		sp_vec__push(&name, 0);
		is_correct = sp_gcc_name__is_symbol((char *)name.v, true) == is_symbol;
		if (!is_correct)
			pr_debug("misclassified %s\n", name.v);
		/* A truncated name is not a constructor's, and is not read past its end. */
		name.v[get_random_below(4) + 2] = 0;
		is_correct &= sp_gcc_name__is_symbol((char *)name.v, true);
	}
	sp_vec__free(&name);
	/* A local name has the name of its enclosing function between Z and E. */
	CHECK(!sp_gcc_name__is_symbol("_ZN3BoxIZ4mainEUlvE_EC4Ev", true));
	CHECK(!sp_gcc_name__is_symbol("_ZZ4mainEN5LocalC4Ev", true));
	CHECK(sp_gcc_name__is_symbol("_ZZN3BoxC4EvEN5LocalC2Ev", true));
	CHECK(sp_gcc_name__is_symbol("_ZZN3BoxC4EvENKUlvE_clEv", true));
	CHECK(sp_gcc_name__is_symbol("_Z3runIZN3BoxC4EvEUlvE_EvT_", true));
	return is_correct ? TEST_OK : TEST_FAIL;
}
