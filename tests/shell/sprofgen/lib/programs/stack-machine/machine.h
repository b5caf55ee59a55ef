/* SPDX-License-Identifier: GPL-2.0 */
/* A stack machine whose hot calls cross source files. */
#define __attr(...)	__attribute__((__VA_ARGS__))
#define noinline	__attr(__noinline__)

enum opcode { PUSH, ADD, MIX, LOAD, STORE, SORT, NR_OPCODES };

struct machine {
	unsigned int stack[64], depth;
	unsigned int keys[64], values[64];
};

void push_value(struct machine *machine, unsigned int value);
unsigned int pop_value(struct machine *machine);
unsigned int *find_slot(struct machine *machine, unsigned int key);
void sort_values(unsigned int *values, int nr, int (*is_less)(unsigned int, unsigned int));
void execute(struct machine *machine, enum opcode opcode, unsigned int operand);
