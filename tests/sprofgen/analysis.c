// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/analysis. */
#include "suite.h"
#include "util/sprofgen/analysis/branch-sites.h"
#include "util/sprofgen/analysis/name-matching.h"

#define NR_TARGETS 4

DEFINE_CASE(branch_weights)
{
	for (int iteration = 0; iteration < 100000; iteration++) {
		struct sp_branch_target targets[NR_TARGETS];
		u64 divisor, max_count = 0;

		for (int i = 0; i < NR_TARGETS; i++) {
			targets[i].count = get_random_count();
			max_count = max(max_count, targets[i].count);
		}
		divisor = sp_branch_targets__get_divisor(targets, NR_TARGETS);
		TEST_ASSERT_VAL("the divisor is larger than necessary",
				max_count > (__uint128_t)(divisor - 1) * UINT32_MAX || !max_count);
		for (int i = 0; i < NR_TARGETS; i++) {
			u32 weight = sp_branch_target__get_weight(&targets[i], divisor);
			__int128 error = (__int128)weight * divisor - targets[i].count;

			TEST_ASSERT_VAL("the error is a whole divisor or more",
					error < divisor && -error < divisor);
			TEST_ASSERT_VAL("zero changed", !weight == !targets[i].count);
		}
	}
	return TEST_OK;
}

DEFINE_CASE(name_stems)
{
	static const struct {
		const char *first, *second;
		bool have_same_stem;
	} pairs[] = {
		{ "_ZL1fv.__uniq.123", "_ZL1fv.__uniq.45", true },
		{ "_ZL1fv.__uniq.123", "_ZL1fv", true },
		{ "_ZL1fv.__uniq.123", "_ZL1gv.__uniq.123", false },
		{ "_ZN1a1f17h0123456789abcdefE", "_ZN1a1f17hfedcba9876543210E", true },
		{ "_ZN1a1f17h0123456789abcdefE", "_ZN1a1g17h0123456789abcdefE", false },
		{ "_RINvCs3kXu9Zq1_1a1fNtB2_1TE", "_RINvCsa9w_1a1fNtB1_1TE", true },
		{ "_RNvCs1_1a5Cs12_", "_RNvCs1_1a5Cs34_", false },
		{ "_RNvCs1_1a4Big_", "_RNvCs1_1a4Bag_", false },
		{ "_RNCNvCs1_1a1fs_0B3_", "_RNCNvCs22_1a1fs0_0B4_", false },
		{ "_RNCNvCs1_1a1fs9_0Cs7x_1b", "_RNCNvCs2_1a1fs9_0Cs8y_1b", true },
	};
	struct sp_buffer first = {}, second = {};
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		sp_get_name_stem(&first, pairs[i].first, strlen(pairs[i].first));
		sp_get_name_stem(&second, pairs[i].second, strlen(pairs[i].second));
		if ((first.nr == second.nr && !memcmp(first.v, second.v, first.nr)) !=
		    pairs[i].have_same_stem) {
			pr_debug("wrong stems for %s and %s\n", pairs[i].first, pairs[i].second);
			ret = TEST_FAIL;
		}
	}
	sp_vec__free(&first);
	sp_vec__free(&second);
	return ret;
}
