/* SPDX-License-Identifier: GPL-2.0 */
/* The function and file names under which GCC looks up functions in a profile. */
#ifndef __SPROFGEN_GEN_GCC_NAMES_H
#define __SPROFGEN_GEN_GCC_NAMES_H

#include "util/sprofgen/gen/gcc-scopes.h"

/* Rename the scopes of @gcc->program, and set @gcc->files and @gcc->nr_ambiguous_names. */
void sp_gcc_scopes__name_scopes(struct sp_gcc_scopes *gcc);
/* Return whether @name, from DWARF, is also the name of the function's symbol. */
bool sp_gcc_name__is_symbol(const char *name, bool is_cxx);

#endif /* __SPROFGEN_GEN_GCC_NAMES_H */
