// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

static int compare_low_bits(unsigned int a, unsigned int b)
{
	return a % 251 < b % 251;
}

/* The pre-inliner nests it, but no build inlines it. */
noinline unsigned int mix_bits(unsigned int value, unsigned int operand)
{
	return operand & 1 ? value * 31 + operand : value / (operand % 7 + 1);
}

void execute(struct machine *machine, enum opcode opcode, unsigned int operand)
{
	unsigned int values[8];

	switch (opcode) {
	case PUSH:
		push_value(machine, operand);
		break;
	case ADD:
		push_value(machine, pop_value(machine) + pop_value(machine));
		break;
	case MIX:
		push_value(machine, mix_bits(pop_value(machine), operand));
		break;
	case LOAD:
		push_value(machine, *find_slot(machine, operand % 40 + 1));
		break;
	case STORE:
		*find_slot(machine, operand % 40 + 1) = pop_value(machine);
		break;
	default:
		for (int i = 0; i < 8; i++)
			values[i] = operand * (i + 3) * 2654435761U >> 8;
		sort_values(values, 8, compare_low_bits);
		push_value(machine, values[3]);
	}
}
