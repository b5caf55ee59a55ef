/* SPDX-License-Identifier: GPL-2.0 */
/* Function and file names as a report displays them. Each is formatted once, on first use. */
#ifndef __SPROFGEN_REPORT_DISPLAY_NAMES_H
#define __SPROFGEN_REPORT_DISPLAY_NAMES_H

#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/base/string-pool.h"

enum sp_name_style {
	SP_NAME_DEMANGLED	= 1 << 0,
	SP_NAME_BASENAME	= 1 << 1,
	SP_NAME_JSON		= 1 << 2,	/* a JSON value, not terminal text */
	SP_NAME__NR_STYLES	= 1 << 3,
};

struct sp_display_names {
	const struct sp_string_pool *names;
	DECLARE_VEC(char *) cache[SP_NAME__NR_STYLES];
};

/* @style is a mask of enum sp_name_style. The result lasts until sp_display_names__exit(). */
const char *sp_display_names__get(struct sp_display_names *display_names, u32 name,
				  unsigned int style);
void sp_display_names__exit(struct sp_display_names *display_names);

/* Returns @text with escape sequences for control characters, or "??" if it is empty. */
char *sp_escape_for_terminal(const char *text);
/* Returns all of @names in order, separated by commas. The caller frees either result. */
char *sp_join_sorted_names(const struct sp_string_pool *names);

#endif /* __SPROFGEN_REPORT_DISPLAY_NAMES_H */
