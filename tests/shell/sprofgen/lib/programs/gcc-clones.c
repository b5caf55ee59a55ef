// SPDX-License-Identifier: GPL-2.0
/* Functions that GCC clones, splits and inlines. Each keep(N) of a constant runs N times. */
#include "gcc-clones.h"

#ifndef ROUNDS
#define ROUNDS 60000
#endif

noinline __attr(cold) void report_error(long i)
{
	keep(i);
}

noinline void with_cold(long i)
{
	if (i % 5 == 0) {
		keep(12000);
		report_error(i);
	}
	keep(60000);
}

long with_part(long i)
{
	if (__builtin_expect(i % 6, 1))
		return i;
	keep(20000);
	for (int j = 0; j < (i & 7); j++)
		REPEAT4(REPEAT4(keep(i * j)));
	return i + 1;
}

/* With -fipa-cp-clone, one copy for each mode. */
static __attr(__noinline__, hot) void cloned(long i, int mode)
{
	if (i % 4 == 0)
		keep(30000);
	if (mode)
		REPEAT4(REPEAT4(keep(i / 3)));
	else
		REPEAT4(REPEAT4(keep(i / 7)));
}

/* Too large for early inlining, unless the profile shows that it is hot. */
static void inlined(long i)
{
	REPEAT4(REPEAT4(keep(i + 1)));
	REPEAT4(REPEAT4(keep(i + 2)));
	if (i % 10 == 0)
		keep(6000);
}

static noinline void same_name(long i)
{
	if (i % 4 == 0)
		keep(15000);
}

noinline void hot_target(long i)
{
	keep(i + 3);
}

noinline void cold_target(long i)
{
	keep(i + 4);
}

void (*targets[2])(long) = { cold_target, hot_target };

noinline void indirect(long i)
{
	targets[i % 20 != 0](other(other(i)));
	keep(i);
}

noinline void one_line(long i)
{
	i % 8 ? hot_target(i) : keep(7500), keep(i);
}

/* GCC inlines this into itself. */
static inline void tree(int depth)
{
	if (!depth) {
		keep(24000);
		return;
	}
	tree(depth - 1);
	tree(depth - 1);
	keep(depth);
}

void (*recursive)(int) = tree;

noinline void run_iteration(long i)
{
	with_cold(i);
	keep(with_part(i));
	keep(with_part(i + 1));
	cloned(i, 0);
	cloned(i, 1);
	inlined(i);
	same_name(i);
	indirect(i);
	one_line(i);
	keep(cross_module(i));
	if (i % 20 == 0)
		recursive(3);
}

int main(void)
{
	for (long i = 0; i < ROUNDS; i++)
		run_iteration(i);
	return 0;
}
