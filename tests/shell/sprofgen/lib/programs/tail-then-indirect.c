// SPDX-License-Identifier: GPL-2.0
/* A tail call, then an indirect call, and two long blocks of simple instructions. */
#include "keep.h"

#define SIMPLE ".rept 64; inc %%eax; .endr"

noinline void target(unsigned int x)
{
	while (x--)
		keep(x);
}

void (*pointer)(unsigned int) = target;

noinline void handler(unsigned int x)
{
	pointer(x);
	keep(x);
}

noinline void dispatch(unsigned int x)
{
	handler(x % 2 + 2);
}

noinline void unstalled(void)
{
	asm volatile(SIMPLE ::: "eax");
}

noinline void stalled(void)
{
	asm volatile(SIMPLE ::: "eax");
}

int main(void)
{
	for (unsigned int i = 0; i < 100000; i++)
		dispatch(i);
	return 0;
}
