// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/suffixes.h"

#include <linux/ctype.h>
#include <string.h>

/* Returns the length of the first @len bytes of @name without a final @suffix or @suffix.N. */
static size_t strip_suffix(const char *name, size_t len, const char *suffix)
{
	size_t size = strlen(suffix), end = len;

	while (end && isdigit(name[end - 1]))
		end--;
	end = end < len && end && name[end - 1] == '.' ? end - 1 : len;
	return end > size && !memcmp(name + end - size, suffix, size) ? end - size : len;
}

static size_t strip_suffixes(const char *name, const char *const *suffixes)
{
	size_t len = strlen(name), previous_len;

	if (!memchr(name, '.', len))
		return len;
	do {
		previous_len = len;
		for (const char *const *suffix = suffixes; *suffix; suffix++)
			len = strip_suffix(name, len, *suffix);
	} while (len != previous_len);
	return len;
}

#define CALLEE_SUFFIXES ".llvm", ".part"
#define COROUTINE_SUFFIXES ".resume", ".destroy", ".cleanup"
#define FRAGMENT_SUFFIXES ".cold", ".warm", ".eh", ".__part"
#define CLONE_SUFFIXES ".isra", ".constprop", ".lto_priv", ".localalias", ".specialized", ".cfi"

size_t sp_name__callee_len(const char *name)
{
	return strip_suffixes(name, (const char *const[]){ CALLEE_SUFFIXES, NULL });
}

size_t sp_name__source_len(const char *name)
{
	return strip_suffixes(name,
			      (const char *const[]){ CALLEE_SUFFIXES, COROUTINE_SUFFIXES,
						     FRAGMENT_SUFFIXES, CLONE_SUFFIXES, NULL });
}

size_t sp_name__coroutine_len(const char *name)
{
	return strip_suffixes(name, (const char *const[]){ COROUTINE_SUFFIXES, NULL });
}

bool sp_name__is_fragment(const char *name)
{
	return name[strip_suffixes(name, (const char *const[]){ FRAGMENT_SUFFIXES, NULL })];
}

bool sp_name__is_callable(const char *name)
{
	size_t len = strip_suffixes(name,
				    (const char *const[]){ CALLEE_SUFFIXES, CLONE_SUFFIXES, NULL });

	return len == sp_name__source_len(name);
}
