// SPDX-License-Identifier: GPL-2.0
/*
 * Built with -fomit-frame-pointer, only drive() has a frame, for its variable-length array. The
 * callchain of a sample in leaf() then skips dispatch() and drive(), and reads "main > leaf".
 */
#include "keep.h"

noinline unsigned int leaf(unsigned int x)
{
	for (int i = 0; i < (x & 7) + 40; i++)
		keep(i);
	return x * 5;
}

/* The switch needs an indirect jump, which must not pass for a tail call of any function. */
noinline unsigned int dispatch(unsigned int x)
{
	switch (x % 6) {
	case 0:
		keep(x + 1);
		break;
	case 1:
		keep(x * 3);
		break;
	case 2:
		keep(x ^ 5);
		break;
	case 3:
		keep(x >> 2);
		break;
	case 4:
		keep(x | 9);
		break;
	}
	return leaf(x) + leaf(x + 1) + 1;
}

noinline void drive(int nr_iterations, int length)
{
	unsigned int buffer[length];

	for (int i = 0; i < nr_iterations; i++) {
		buffer[i % 2] = dispatch(i);
		keep(buffer);
	}
}

int main(void)
{
	int length = 4;

	asm("" : "+r"(length));
	drive(NR_ITERATIONS, length);
	return 0;
}
