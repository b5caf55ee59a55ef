/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEEP_H
#define KEEP_H

#define __attr(...)	__attribute__((__VA_ARGS__))
#define noinline	__attr(__noinline__)

/* A side effect that the optimizer cannot remove or move, which prevents if-conversion. */
#define keep(value)	({ asm volatile("nop" : : "r"(value) : "memory"); })

int main(void);

#endif /* KEEP_H */
