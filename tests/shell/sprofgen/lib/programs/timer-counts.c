// SPDX-License-Identifier: GPL-2.0
/* A program with known counts, long enough for timer sampling. Tests use its line offsets. */
#include "keep.h"

#define work(x) ({ x = x * 3 + 1; keep(x); x ^= x >> 7; keep(x); x += 5; keep(x); })

noinline void leaf(unsigned int x)
{
	work(x); work(x); work(x); work(x);
}

noinline void choose(unsigned int x, int side)
{
	if (side) {
		work(x); work(x); work(x); work(x);
	} else {
		x ^= 1; work(x); work(x); work(x); work(x); keep(side);
	}
	leaf(x);
	keep(x);
}

noinline void left(unsigned int x)
{
	choose(x, 1);
	keep(x);
}

noinline void right(unsigned int x)
{
	choose(x, 0);
	keep(x + 1);
}

noinline void cases(unsigned int x)
{
#define CASE(n) case n: keep(x * (n + 2)); asm volatile("# " #n); break
	switch (x) {
	CASE(0); CASE(1); CASE(2); CASE(3); CASE(4); CASE(5); CASE(6); CASE(7);
	CASE(8); CASE(9); CASE(10); CASE(11); CASE(12); CASE(13); CASE(14); CASE(15);
	}
	keep(x);
}

void (*sides[])(unsigned int) = { left, left, left, right };

int main(void)
{
	for (unsigned int i = 0; i < ROUNDS; i++) {
		sides[i % 4](i);
		if (i == 12345)
			keep(i + 1);
		cases(i % 4);
	}
	return 0;
}
