// SPDX-License-Identifier: GPL-2.0
/* Starts a program with no libc, so that every sampled branch is the program's own. */
#include "keep.h"

void _start(void)
{
	asm volatile("and $-16, %%rsp\n\t"
		     "call *%0\n\t"
		     "mov %%eax, %%edi\n\t"
		     "mov $231, %%eax\n\t"	/* exit_group */
		     "syscall" : : "r"(main) : "memory");
}
