/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNEL_H
#define KERNEL_H

#define __attr(...)	__attribute__((__VA_ARGS__))
#define noinline	__attr(__noinline__)
#define __section(name)	__attr(__section__(name))
#define keep(value)	({ asm volatile("nop" : : "r"(value) : "memory"); })

/* A NOP in the file, with the __jump_table entry that patches it into a jump. */
#define STATIC_BRANCH	"1: .byte 0x0f, 0x1f, 0x44, 0, 0\n\t"		\
			".pushsection __jump_table, \"aw\"\n\t"		\
			".long 1b - ., %l0 - .\n\t"			\
			".quad 0\n\t"					\
			".popsection"

/* A jump in the file, which the tests replace with other instructions. */
#define alternative()	({ asm volatile("alternative%=: .byte 0xe9, 0, 0, 0, 0" : :); })

void exported(int i);
void system_call(void (*work)(int));
void module_work(int i);

#endif /* KERNEL_H */
