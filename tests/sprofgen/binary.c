// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/binary. */
#include "suite.h"
#include "util/sprofgen/binary/suffixes.h"

DEFINE_CASE(suffixes)
{
	static const struct {
		const char *name, *callee, *source;
		bool is_fragment;
	} names[] = {
		{ "f", "f", "f", false },
		{ "f.llvm.123", "f", "f", false },
		{ "f.part.0.llvm.9", "f", "f", false },
		{ "f.__uniq.77.llvm.9", "f.__uniq.77", "f.__uniq.77", false },
		{ "f.isra.0", "f.isra.0", "f", false },
		{ "f.constprop.1.isra.0.cold", "f.constprop.1.isra.0.cold", "f", true },
		{ "f.lto_priv.2", "f.lto_priv.2", "f", false },
		{ "f.__part.3", "f.__part.3", "f", true },
		{ "_Z1fv.resume", "_Z1fv.resume", "_Z1fv", false },
		{ "f.colder", "f.colder", "f.colder", false },
		{ ".cold", ".cold", ".cold", false },
		{ "12", "12", "12", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		CHECK(sp_name__callee_len(names[i].name) == strlen(names[i].callee));
		CHECK(sp_name__source_len(names[i].name) == strlen(names[i].source));
		CHECK(sp_name__is_fragment(names[i].name) == names[i].is_fragment);
	}
	return TEST_OK;
}
