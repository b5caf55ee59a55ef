/* SPDX-License-Identifier: GPL-2.0 */
/* Thunks with the same names and branch sequences as the kernel's. */
	.macro function name
	.globl \name
	.type \name, @function
	.balign 16
\name:
	.endm

	.macro retpoline reg
	function __x86_indirect_thunk_\reg
	call 1f
	int3
1:	mov %\reg, (%rsp)
	ret
	.size __x86_indirect_thunk_\reg, . - __x86_indirect_thunk_\reg
	.endm

	.text
	retpoline r11

	function __x86_return_thunk
	jmp srso_return_thunk
	.size __x86_return_thunk, . - __x86_return_thunk

	function srso_return_thunk
	ret

	function __fentry__
	ret
	.size __fentry__, . - __fentry__
