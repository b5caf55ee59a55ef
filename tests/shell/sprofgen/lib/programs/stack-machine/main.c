// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "machine.h"

static struct machine machine;
static unsigned int state = 1;

noinline void execute_batch(void)
{
	for (int i = 0; i < 16; i++) {
		state = state * 1664525 + 1013904223;
		execute(&machine, (enum opcode)((state >> 24) % NR_OPCODES), state >> 8);
	}
}

int main(int argc, char **argv)
{
	for (int nr_batches = atoi(argv[1]); nr_batches; nr_batches--)
		execute_batch();
	printf("%u\n", pop_value(&machine));
	return 0;
}
