// SPDX-License-Identifier: GPL-2.0
/* A module whose code is in several sections, one of which does not stay loaded. */
#include "kernel.h"

__section(".init.text") void init_module(void)
{
	exported(0);
	keep(0);
}

static noinline __section(".text.unlikely") __attr(aligned(64)) void module_rare(int i)
{
	exported(i);
	keep(i);
}

static noinline void module_callee(int i)
{
	if (i % 5 == 0)
		module_rare(i);
	keep(i);
}

void module_work(int i)
{
	void (*callee)(int i) = module_callee;

	asm("" : "+r"(callee));
	callee(i);
	keep(i);
}
