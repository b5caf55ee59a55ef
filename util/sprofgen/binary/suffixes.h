/* SPDX-License-Identifier: GPL-2.0 */
/* The suffixes that compilers append to function names. See LLVM's getCanonicalFnName(). */
#ifndef __SPROFGEN_BINARY_SUFFIXES_H
#define __SPROFGEN_BINARY_SUFFIXES_H

#include <stdbool.h>
#include <stddef.h>

/* Returns the length of @name as LLVM looks up a callee: without .llvm.N and .part.N. */
size_t sp_name__callee_len(const char *name);
/* Returns the length of @name without the suffixes of clones, fragments and coroutine parts. */
size_t sp_name__source_len(const char *name);
/* Returns the length of @name without the suffix of a coroutine part. */
size_t sp_name__coroutine_len(const char *name);
/* Returns whether @name is a fragment of a split function, which is entered by a jump. */
bool sp_name__is_fragment(const char *name);
/* Returns false for a fragment, and for a part of a coroutine other than its ramp function. */
bool sp_name__is_callable(const char *name);

#endif /* __SPROFGEN_BINARY_SUFFIXES_H */
