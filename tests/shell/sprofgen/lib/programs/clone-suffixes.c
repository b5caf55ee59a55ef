// SPDX-License-Identifier: GPL-2.0
/* Functions that gcc splits or clones: NAME.cold, NAME.part.0, NAME.isra.0, NAME.constprop.0. */
#include "keep.h"

struct pair {
	long used, unused[7];
};

noinline __attr(cold) void report_error(long x)
{
	keep(x);
}

noinline long with_cold(long x)
{
	if (x % 5 == 0) {
		report_error(x);
		report_error(x + 1);
		x *= 77;
	}
	keep(x);
	return x + 3;
}

#define REPEAT4(stmt) ({ stmt; stmt; stmt; stmt; })

long with_part(long x)
{
	if (__builtin_expect(x & 1, 1))
		return x;
	for (int i = 0; i < (x & 7); i++)
		REPEAT4(REPEAT4(keep(x * i)));
	return with_cold(x) + 1;
}

static noinline long with_isra(const struct pair *pair)
{
	long used = pair->used;

	keep(used);
	return used * 3;
}

static noinline long with_constant(long x, long unused)
{
	keep(x);
	return x ^ 9;
}

int main(void)
{
	for (long i = 0; i < 20000; i++) {
		struct pair pair = { i };

		keep(with_part(i) + with_part(i / 3) + with_isra(&pair) + with_constant(i, 4));
	}
	return 0;
}
