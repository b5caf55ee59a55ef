// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/event-name.h"

#include <linux/kernel.h>
#include <string.h>

/* Returns "cycles" for "cpu_core/cycles/u", "cycles/period=9/" or "cycles:u", and its length. */
static const char *find_base_name(const char *name, size_t *len)
{
	const char *slash = strchr(name, '/');

	if (slash && strcspn(slash + 1, ",/") < strcspn(slash + 1, "=") && slash[1] != '/')
		name = slash + 1;
	*len = strcspn(name, ",/:");
	return name;
}

bool sp_event_name__matches(const char *name, const char *pattern)
{
	size_t len;
	const char *base = find_base_name(name, &len);

	return !strcasecmp(name, pattern) || (!strncasecmp(base, pattern, len) && !pattern[len]);
}

bool sp_event_name__has_same_base(const char *a, const char *b)
{
	size_t a_len, b_len;

	a = find_base_name(a, &a_len);
	b = find_base_name(b, &b_len);
	return a_len == b_len && !strncmp(a, b, a_len);
}

static bool contains_any(const char *name, const char *const *substrings, size_t nr_substrings)
{
	for (size_t i = 0; i < nr_substrings; i++) {
		if (strcasestr(name, substrings[i]))
			return true;
	}
	return false;
}

bool sp_event_name__is_branch_miss(const char *name)
{
	/* The generic event, then those of Intel, AMD and Arm. */
	static const char *const names[] = { "branch-misses", "br_misp", "brn_misp",
					     "br_mis_pred" };

	return contains_any(name, names, ARRAY_SIZE(names));
}

bool sp_event_name__counts_incidents(const char *name)
{
	static const char *const words[] = {
		"miss", "misp", "mis_pred", "fault", "stall",  "cache",
		"tlb",	"mem_", "mem-",	    "loads", "stores", "refill"
	};

	return contains_any(name, words, ARRAY_SIZE(words));
}

bool sp_event_name__counts_time(const char *name)
{
	static const char *const words[] = { "cycles", "clock", "clk" };

	return contains_any(name, words, ARRAY_SIZE(words));
}

/* Taken-branch events have too many names and raw codes to list, so this excludes the others. */
bool sp_event_name__counts_taken_branches(const char *name)
{
	static const char *const others[] = { "misses", "misp" };

	if (sp_event_name__counts_time(name) || contains_any(name, others, ARRAY_SIZE(others)))
		return false;
	return !strcasestr(name, "inst") || strcasestr(name, "br");
}
