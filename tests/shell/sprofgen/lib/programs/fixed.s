# SPDX-License-Identifier: GPL-2.0
# The program recorded in version-1.agg. Its machine code must not change.
	.text
	.globl	_start
	.type	_start, @function
_start:	mov	$100, %ebx		# 0x00
	xor	%ebp, %ebp
1:	call	outer			# 0x07
	dec	%ebx			# 0x0c
	jnz	1b			# 0x0e
	mov	$231, %eax		# exit_group
	xor	%edi, %edi
	syscall

	.type	outer, @function
outer:	push	%rbp			# 0x19
	mov	%rsp, %rbp
	call	inner			# 0x1d
	pop	%rbp			# 0x22
	ret				# 0x23

	.type	inner, @function
inner:	push	%rbp			# 0x24
	mov	%rsp, %rbp
	pop	%rbp
	ret				# 0x29
