/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With clang's -fsanitize=cfi-icall, a function pointer is the address of a jump table entry that
 * jumps to the function. The compiler's call targets are the functions themselves.
 */
#ifndef __SPROFGEN_GEN_CFI_JUMP_TABLES_H
#define __SPROFGEN_GEN_CFI_JUMP_TABLES_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/program/program.h"

/* Redirects each branch to an entry to its function, and disables the ranges of the entries. */
void sp_bypass_cfi_jump_tables(struct sp_counts *counts, const struct sp_program *program);

#endif /* __SPROFGEN_GEN_CFI_JUMP_TABLES_H */
