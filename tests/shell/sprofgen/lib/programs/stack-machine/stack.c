// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

void push_value(struct machine *machine, unsigned int value)
{
	if (machine->depth == 64) {
		for (int i = 0; i < 32; i++)
			machine->stack[i] ^= machine->stack[32 + i];
		machine->depth = 32;
	}
	machine->stack[machine->depth++] = value;
}

unsigned int pop_value(struct machine *machine)
{
	if (!machine->depth)
		return 1;
	return machine->stack[--machine->depth];
}
