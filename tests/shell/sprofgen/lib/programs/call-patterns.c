// SPDX-License-Identifier: GPL-2.0
/* Recursion, tail calls, indirect calls, a switch, inlining and code that never runs. */
#include "call-patterns.h"

noinline unsigned long leaf(unsigned long x)
{
	for (int i = x >> 62; i >= 0; i--)
		keep(i);
	return scramble(x);
}

noinline unsigned long never_called(unsigned long x)
{
	keep(x);
	return x / 7;
}

/* call-patterns-other.c has a function of the same name. */
static noinline unsigned long same_name(unsigned long x)
{
	if (x & 1UL << 40)
		keep(x);
	return x ^ x >> 7;
}

noinline unsigned long recurse(unsigned long x, int depth)
{
	x = depth ? recurse(scramble(x), depth - 1) : leaf(x);
	keep(x);
	return x;
}

unsigned long pong(unsigned long x, int depth);

noinline unsigned long ping(unsigned long x, int depth)
{
	x = depth ? pong(x + 1, depth - 1) : leaf(x);
	keep(x);
	return x;
}

noinline unsigned long pong(unsigned long x, int depth)
{
	x = ping(scramble(x), depth);
	keep(x);
	return x;
}

noinline unsigned long tail_end(unsigned long x)
{
	for (int i = 0; i < 40 + (x >> 62); i++)
		keep(i);
	return x + 1;
}

/* tail_end has one tail-call path from tail_first, and two from tail_ambiguous. */
noinline unsigned long tail_second(unsigned long x)
{
	keep(x);
	return tail_end(x * 3);
}

noinline unsigned long tail_first(unsigned long x)
{
	keep(x);
	return tail_second(x + 5);
}

noinline unsigned long tail_ambiguous(unsigned long x)
{
	if (x >> 63) {
		keep(x);
		return tail_second(x + 9);
	}
	keep(x + 1);
	return tail_end(x - 1);
}

static inline unsigned long choose(unsigned long x)
{
	switch (x >> 61) {
	case 0:
		return recurse(x, 5);
	case 1:
		return ping(x, 3);
	case 2:
		return tail_first(x);
	case 3:
		return tail_ambiguous(x << 9);
	case 4:
		return other_entry(x);
	case 5:
		return same_name(scramble(x));
	default:
		return other_loop(x);
	}
}

int main(void)
{
	unsigned long x = 1;

	for (int i = 0; i < 6000; i++) {
		unsigned long (*call)(unsigned long x) = i % 3 ? leaf : same_name;

		asm("" : "+r"(call));
		x = scramble(call(choose(x)) + i);
		if (x == 12345)
			x = never_called(x);
	}
	return 0;
}
