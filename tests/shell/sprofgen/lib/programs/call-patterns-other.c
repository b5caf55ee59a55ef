// SPDX-License-Identifier: GPL-2.0
/* The second object file of the call-patterns program. */
#include "call-patterns.h"

static noinline unsigned long same_name(unsigned long x)
{
	for (int i = 0; i < 3 + (x >> 63); i++)
		x = scramble(x);
	return x;
}

/* ThinLTO inlines this into main, and so must give same_name a global name. */
unsigned long other_entry(unsigned long x)
{
	return same_name(x) + 1;
}

/* Unrolled, which gives its lines a duplication factor. */
noinline unsigned long other_loop(unsigned long x)
{
	unsigned long rounds = 16 + (x >> 59);

	for (unsigned long i = 0; i < rounds; i++)
		x = x * 31 + (x >> 17);
	return x;
}
