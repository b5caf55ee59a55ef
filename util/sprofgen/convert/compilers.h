/* SPDX-License-Identifier: GPL-2.0 */
/* Identifies the compilers that built the sampled code of a binary. */
#ifndef __SPROFGEN_CONVERT_COMPILERS_H
#define __SPROFGEN_CONVERT_COMPILERS_H

#include "util/sprofgen/program/program.h"

enum sp_compiler {
	SP_COMPILER_CLANG	= 1 << 0,
	SP_COMPILER_GCC		= 1 << 1,
	SP_COMPILER_RUSTC	= 1 << 2,
};

/* Returns a mask of enum sp_compiler, from the DWARF of @program; 0 if it has none. */
unsigned int sp_find_compilers(const struct sp_program *program);

/*
 * Returns a list such as "clang 22.1.0, rustc 1.95.0", which the caller frees, or NULL if no
 * compiler is known. Without DWARF in @program, it comes from the .comment section of @image.
 */
char *sp_format_compilers(const struct sp_program *program, const struct sp_image *image);

#endif /* __SPROFGEN_CONVERT_COMPILERS_H */
