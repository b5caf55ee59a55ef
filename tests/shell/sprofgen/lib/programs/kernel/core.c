// SPDX-License-Identifier: GPL-2.0
/* A minimal kernel, with code in three sections. Tests depend on its line offsets. */
#include "kernel.h"

noinline void exported(int i)
{
	keep(i);
}

static noinline __section(".sched.text") void schedule(int i)
{
	if (i % 8 == 0)
		exported(i);
	keep(i);
}

static noinline __section(".late.text") void traced(int i)
{
	keep(i + 1);
}

void system_call(void (*work)(int))
{
	for (int n = 0; n < 1000; n++) {
		int i = n;

		asm("" : "+r"(i));
		work(i);
		if (i % 4 == 0)
			schedule(i);
#ifdef PATCHED
		alternative();
		asm goto(STATIC_BRANCH : : : : trace);
		continue;
#endif
trace:
		traced(i);
	}
}
