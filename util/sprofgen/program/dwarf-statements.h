/* SPDX-License-Identifier: GPL-2.0 */
/*
 * GCC's statement markers. In optimized code built with -g, each is_stmt row of the line table
 * marks the point at which a source statement begins, even if the statement's instructions were
 * moved or deleted. A row does not name its inlined instance, so this finds the instance.
 */
#ifndef __SPROFGEN_PROGRAM_DWARF_STATEMENTS_H
#define __SPROFGEN_PROGRAM_DWARF_STATEMENTS_H

#include "util/sprofgen/program/dwarf-unit.h"

/**
 * sp_unit__resolve_statements() - find the scope of each statement marker of a unit
 * @unit: its scopes, origins and lines must have been read
 *
 * Sets the scope of each entry of @unit->lines.statements, or leaves it 0 if the scope is unknown
 * or the unit's is_stmt rows are not markers. An origin without a declaration line gets the
 * location of the row at its entry.
 */
void sp_unit__resolve_statements(struct sp_unit *unit);

#endif /* __SPROFGEN_PROGRAM_DWARF_STATEMENTS_H */
