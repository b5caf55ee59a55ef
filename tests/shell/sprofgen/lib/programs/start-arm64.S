/* SPDX-License-Identifier: GPL-2.0 */
/* As start.c, for AArch64. */
	.globl _start
	.type _start, %function
_start:
	bl main
	mov x8, #94	/* exit_group */
	svc #0
	.size _start, . - _start
