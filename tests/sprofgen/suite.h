/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded property tests, in one file for each source directory. */
#ifndef __TESTS_SPROFGEN_SUITE_H
#define __TESTS_SPROFGEN_SUITE_H

#include <stdlib.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/string-pool.h"

#define CHECK(condition) TEST_ASSERT_VAL(#condition, condition)

/* The sequence is the same in every run and on every machine. */
u64 get_random_u64(void);
u32 get_random_below(u32 limit);
/* Returns a count of any magnitude, often adjacent to a power of two. */
u64 get_random_count(void);
void append_sleb128(struct sp_buffer *buffer, s64 value);

#define NR_FUNCTIONS 12
/* Interns NR_FUNCTIONS names, whose ids are not in strcmp() order. */
void add_function_names(struct sp_string_pool *names);

#define DEFINE_CASE(name)                                                 \
	int test__sprofgen_##name(struct test_suite *test __maybe_unused, \
				  int subtest __maybe_unused)

/* Declares the function of each case, in one list that a placeholder terminates. */
#define CASE(name, ...) test__sprofgen_##name(struct test_suite *test, int subtest),
int
#include "cases.h"
	test__sprofgen_end_of_list(void);
#undef CASE

#endif /* __TESTS_SPROFGEN_SUITE_H */
