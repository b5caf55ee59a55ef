// SPDX-License-Identifier: GPL-2.0
/* Two functions with identical code on different lines, for identical code folding. */
#include "keep.h"

noinline long first(long x)
{
	keep(x);
	return x * 3;
}

noinline long second(long x)
{
	long tripled;

	keep(x);
	tripled = x * 3;
	return tripled;
}

int main(void)
{
	for (long i = 0; i < 20000; i++)
		keep(first(i) + second(i));
	return 0;
}
