/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the abstract origin of a scope, its function in the source, from GCC's DWARF. */
#ifndef __SPROFGEN_PROGRAM_DWARF_ORIGIN_H
#define __SPROFGEN_PROGRAM_DWARF_ORIGIN_H

#include <elfutils/libdw.h>

#include "util/sprofgen/program/dwarf.h"

/* An address range of a scope, which can be empty. */
struct sp_origin_range {
	u32 start, end;
	u32 scope;
};

DEFINE_VEC(sp_origin_ranges, struct sp_origin_range);

/* The origins of the scopes of one unit. All zeroes is an empty list. */
struct sp_abstract_origins {
	DECLARE_VEC(struct sp_origin_entry {
		struct sp_abstract_origin origin;
		const char *file; /* points into the Dwarf handle */
		u32 entry_view; /* the view of its first row at origin.entry */
		bool has_entry_view;
	}) entries; /* from scope 1 */
	struct sp_origin_ranges ranges;
	struct sp_map index_by_die;  /* DIE to 1 + index */
};

/* Appends the origin of @die, a function or an inlined instance. */
void sp_abstract_origins__add(struct sp_abstract_origins *origins, Dwarf_Die *die,
			      const struct sp_image *image);
void sp_abstract_origins__exit(struct sp_abstract_origins *origins);

static inline u32 sp_dwarf_attr__get_u32(Dwarf_Attribute *attr)
{
	Dwarf_Word value;

	return dwarf_formudata(attr, &value) ? 0 : value;
}

#endif /* __SPROFGEN_PROGRAM_DWARF_ORIGIN_H */
