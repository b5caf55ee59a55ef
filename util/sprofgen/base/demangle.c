// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/demangle.h"

#include <linux/string.h>

#include "util/demangle-cxx.h"
#include "util/sprofgen/base/demangle-compat.h"
#include "util/sprofgen/base/mem.h"

char *sp_demangle(const char *name)
{
	const char *suffix = strstr(name, ".__uniq.") ?: name + strlen(name);
	char *mangled = sp_asprintf("%.*s", (int)(suffix - name), name);
	char *demangled = sp_compat__demangle_rust(mangled);

	/* The demangler also reads types, and would turn a function f into float. */
	if (!demangled && strstarts(mangled, "_Z"))
		demangled = cxx_demangle_sym(mangled, true, true);
	if (!demangled)
		return mangled;
	free(mangled);
	return demangled;
}

size_t sp_demangled_name__get_base_len(const char *name)
{
	const char *c = strrchr(name, ')');
	int depth = 0;

	/* In a Rust name, the last parenthesis is part of a type in the path. */
	if (!c || strstr(c, "::"))
		return strlen(name);
	for (; c > name; c--) {
		if (*c == ')')
			depth++;
		else if (*c == '(' && !--depth)
			return c - name;
	}
	return strlen(name);
}
