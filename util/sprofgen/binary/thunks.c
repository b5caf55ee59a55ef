// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/thunks.h"

#include <fnmatch.h>
#include <linux/kernel.h>

static const struct {
	const char *substring; /* in every match; it avoids fnmatch() on most kernel symbols */
	const char *pattern;
	enum sp_thunk_kind kind;
	bool is_hardening; /* compilers emit it for x86 user space too */
} thunk_names[] = {
	{ "thunk", "__x86_indirect_*thunk_[re]*", .kind = SP_THUNK_FORWARD, .is_hardening = true },
	{ "retpoline", "__llvm_retpoline_*", .kind = SP_THUNK_FORWARD, .is_hardening = true },
	{ "SCT", "__SCT__*", .kind = SP_THUNK_FORWARD },
	{ "Thunk", "__AArch64*Thunk_*", .kind = SP_THUNK_FORWARD },
	{ "veneer", "__*_veneer", .kind = SP_THUNK_FORWARD },
	{ "fentry", "__fentry__", .kind = SP_THUNK_TRACER },
	{ "thunk", "__x86_return_thunk", .kind = SP_THUNK_RETURN, .is_hardening = true },
	{ "thunk", "[!_]*_return_thunk", .kind = SP_THUNK_RETURN },
	{ "srso", "srso_*safe_ret", .kind = SP_THUNK_RETURN },
};

enum sp_thunk_kind sp_thunk__classify_name(const char *name)
{
	if (strncmp(name, "__", 2) && !strstr(name, "_ret"))
		return SP_THUNK_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(thunk_names); i++) {
		if (strstr(name, thunk_names[i].substring) &&
		    !fnmatch(thunk_names[i].pattern, name, 0))
			return thunk_names[i].kind;
	}
	return SP_THUNK_NONE;
}

bool sp_thunk__has_hardening_symbols(struct sp_bytes strtab)
{
	for (size_t i = 0; strtab.data && i < ARRAY_SIZE(thunk_names); i++) {
		const char *pattern = thunk_names[i].pattern;

		if (thunk_names[i].is_hardening &&
		    memmem(strtab.data, strtab.size, pattern, strcspn(pattern, "*[")))
			return true;
	}
	return false;
}
