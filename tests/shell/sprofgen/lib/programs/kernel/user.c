// SPDX-License-Identifier: GPL-2.0
/* The process that calls the small kernel. */
#include "kernel.h"

int main(void)
{
	for (int i = 0; i < 3; i++) {
		for (int j = 0; j < 2000; j++)
			keep(j);
		system_call(module_work);
	}
	return 0;
}
