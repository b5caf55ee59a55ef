/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the source files of a few functions, reading only the first DIE of each DWARF unit. */
#ifndef __SPROFGEN_PROGRAM_UNIT_NAMES_H
#define __SPROFGEN_PROGRAM_UNIT_NAMES_H

#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/image.h"

struct sp_unit_query {
	u32 pc;
	u32 name; /* string ID of the DW_AT_name of the unit that contains @pc, or 0 */
};

DEFINE_VEC(sp_unit_queries, struct sp_unit_query);

/*
 * Fills in the names of @queries, which are sorted by pc, from the DWARF in @file, and interns them
 * in @names. Returns 0, also if @file has no DWARF, or a negative errno after a message.
 */
int sp_unit_queries__resolve(struct sp_unit_queries *queries, const struct sp_image *file,
			     struct sp_string_pool *names);

#endif /* __SPROFGEN_PROGRAM_UNIT_NAMES_H */
