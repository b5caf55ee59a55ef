// SPDX-License-Identifier: GPL-2.0
/* Calls through the PLT: to libc and, in a shared library, to its own functions. */
#include <stdlib.h>
#include <string.h>

#include "keep.h"

noinline long leaf(long x)
{
	keep(x);
	return x * 3;
}

noinline long recursive(long depth)
{
	long sum = 0;

	if (depth & 1)
		sum = recursive(depth - 1);
	else if (depth)
		keep(leaf(depth) + recursive(depth - 1));
	keep(sum);
	return sum + 1;
}

int main(void)
{
	char text[] = "12345";

	/* Taking its address gives a PLT entry a symbol. */
	keep(strlen);

	for (long i = 0; i < 20000; i++) {
		keep(text);
		if (i % 3)
			leaf(i);
		keep(recursive(i % 5) + strlen(text) + (i % 7 ? 0 : atol(text)));
	}
	return 0;
}
