/* SPDX-License-Identifier: GPL-2.0 */
/* Recognizes the thunks of compilers, linkers and the kernel by their symbol names. */
#ifndef __SPROFGEN_BINARY_THUNKS_H
#define __SPROFGEN_BINARY_THUNKS_H

#include "util/sprofgen/base/cursor.h"

enum sp_thunk_kind {
	SP_THUNK_NONE,
	SP_THUNK_RETURN,
	SP_THUNK_FORWARD, /* a retpoline, a static call trampoline or a veneer */
	SP_THUNK_TRACER, /* calls to it are no-ops unless ftrace is enabled */
	SP_THUNK_FEATURE_TEST, /* jumps to it are patched to the result of a CPU feature test */
	SP_THUNK__NR,
};

/* The address of a module's undefined symbols of @kind. It is below SP_PC_FIRST. */
#define SP_THUNK_PLACEHOLDER(kind) (16 * ((kind) + 1))

enum sp_thunk_kind sp_thunk__classify_name(const char *name);
/* Returns whether the string table @strtab names a thunk of x86 speculation hardening. */
bool sp_thunk__has_hardening_symbols(struct sp_bytes strtab);

#endif /* __SPROFGEN_BINARY_THUNKS_H */
