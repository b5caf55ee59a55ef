// SPDX-License-Identifier: GPL-2.0
#include "suite.h"

#include <stdio.h>

static unsigned short seed[3] = { 1, 2, 3 };

u64 get_random_u64(void)
{
	u64 high = (u32)jrand48(seed);

	return high << 32 | (u32)jrand48(seed);
}

u32 get_random_below(u32 limit)
{
	return (get_random_u64() >> 32) % limit;
}

u64 get_random_count(void)
{
	u32 shift = get_random_below(64);

	return get_random_below(4) ? get_random_u64() >> shift :
				     (2ULL << shift) - get_random_below(3);
}

void append_sleb128(struct sp_buffer *buffer, s64 value)
{
	for (; value < -64 || value >= 64; value >>= 7)
		sp_vec__push(buffer, value | 0x80);
	sp_vec__push(buffer, value & 0x7f);
}

void add_function_names(struct sp_string_pool *names)
{
	for (int i = 1; i <= NR_FUNCTIONS; i++) {
		char name[16];

		snprintf(name, sizeof(name), "f%d", i * 5 % 13);
		sp_string_pool__intern(names, name);
	}
}

static struct test_case cases[] = {
#define CASE(name, description) TEST_CASE(description, sprofgen_##name),
#include "cases.h"
	{
		.name = NULL,
	}
};

struct test_suite suite__sprofgen = {
	.desc = "sprofgen",
	.test_cases = cases,
};
