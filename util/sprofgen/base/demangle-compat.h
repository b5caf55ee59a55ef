/* SPDX-License-Identifier: GPL-2.0 */
/* perf's Rust demangler, which differs between its versions; see session/perf-compat.h. */
#ifndef __SPROFGEN_BASE_DEMANGLE_COMPAT_H
#define __SPROFGEN_BASE_DEMANGLE_COMPAT_H

#include <stdlib.h>
#include <string.h>

/* Returns the demangled @name, which the caller frees, or NULL if it is not a Rust symbol. */
#ifdef SP_HOST_RUST_V0
#include "util/demangle-rust-v0.h"

static inline char *sp_compat__demangle_rust(const char *name)
{
	struct demangle parsed;
	char demangled[4096];

	rust_demangle_demangle(name, &parsed);
	if (!rust_demangle_is_known(&parsed) ||
	    rust_demangle_display_demangle(&parsed, demangled, sizeof(demangled),
					   /*alternate=*/true))
		return NULL;
	return strdup(demangled);
}
#elif !defined(SP_PROBING)
#include "util/demangle-cxx.h"
#include "util/demangle-rust.h"

static inline char *sp_compat__demangle_rust(const char *name)
{
	/* A legacy Rust symbol ends in "17h" and a hash. The test skips most C++ symbols. */
	char *demangled = strstr(name, "17h") ? cxx_demangle_sym(name, true, true) : NULL;

	if (demangled && rust_is_mangled(demangled)) {
		rust_demangle_sym(demangled);
		return demangled;
	}
	free(demangled);
	return NULL;
}
#endif

#endif /* __SPROFGEN_BASE_DEMANGLE_COMPAT_H */
