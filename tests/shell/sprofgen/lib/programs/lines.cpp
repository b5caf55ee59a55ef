// SPDX-License-Identifier: GPL-2.0
// Functions whose line offsets are easy to get wrong. Tests depend on those offsets.
#include "keep.h"

struct Counter {
	long count(long rounds);
};

extern "C" noinline long callee(long x)
{
	keep(x);
	return x;
}

// The compiler merges the two calls, and gives the merged call line 0.
extern "C" noinline long merged(long x)
{
	if (x & 1) {
		keep(x);
		x = callee(x + 1);
	} else {
		keep(x + 2);
		x = callee(x + 2);
	}
	return x + 1;
}

noinline long Counter::count(long rounds)
{
	for (long i = 0; i < rounds; i++)
		callee(i);
	return rounds;
}

#line 1000
extern "C" noinline long generated(long x)
{
#line 990
	x = callee(x);
#line 1003
	return x + 1;
}

int main()
{
	Counter counter;

	for (long i = 0; i < 20000; i++)
		keep(counter.count(i % 4) + merged(i) + generated(i));
}
