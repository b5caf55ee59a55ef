// SPDX-License-Identifier: GPL-2.0
/* clang inlines finish() twice and merges the tails, whose probes then have no call site. */
#include "keep.h"

__volatile__ unsigned int sink;

noinline void consume(unsigned int value)
{
	sink = value;
}

static inline __attr(__always_inline__) void finish(unsigned int value, unsigned int mask)
{
	if (sink & mask)
		sink = mask;
	consume(value);
	sink += value;
}

noinline void dispatch(unsigned int value)
{
	if (value % 4) {
		sink ^= 5;
		finish(value, 1);
	} else {
		sink *= 3;
		finish(value, 2);
	}
}

int main(void)
{
	for (unsigned int i = 0; i < 100000; i++)
		dispatch(i);
	return 0;
}
