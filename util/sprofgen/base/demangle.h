/* SPDX-License-Identifier: GPL-2.0 */
/* Demangling of C++ and Rust names, through perf's demanglers. */
#ifndef __SPROFGEN_BASE_DEMANGLE_H
#define __SPROFGEN_BASE_DEMANGLE_H

#include <stddef.h>

/* Returns @name demangled, and without a .__uniq. suffix. The caller frees the result. */
char *sp_demangle(const char *name);
/* Returns the length of the demangled @name without its parameter list and qualifiers. */
size_t sp_demangled_name__get_base_len(const char *name);

#endif /* __SPROFGEN_BASE_DEMANGLE_H */
