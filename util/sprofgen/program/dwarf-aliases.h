/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the DIEs and line number sequences of the functions in struct sp_aliases. */
#ifndef __SPROFGEN_PROGRAM_DWARF_ALIASES_H
#define __SPROFGEN_PROGRAM_DWARF_ALIASES_H

#include <elfutils/libdw.h>

#include "util/sprofgen/program/dwarf-lines.h"

/* Returns whether a range of @die, a unit or a function, can be that of an alias. */
bool sp_die__can_have_alias(Dwarf_Die die, const struct sp_dwarf_request *request);

/*
 * Appends to @dwarf->alias_rows the sequence in @lines that belongs to @die, and sets the rows of
 * @die. The function is declared at @declaration, whose file is an index into @lines->files.
 */
void sp_alias_die__add_rows(struct sp_alias_die *die, struct sp_dwarf *dwarf,
			    const struct sp_lines *lines, struct sp_source_location declaration);

#endif /* __SPROFGEN_PROGRAM_DWARF_ALIASES_H */
