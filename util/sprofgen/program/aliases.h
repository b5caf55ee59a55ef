/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The selected function symbols that share their address with another function. They are either
 * aliases from the source, or functions that the linker's identical code folding (ICF) merged.
 * Only the second kind has debug info or a probe descriptor of its own; see folded.h.
 */
#ifndef __SPROFGEN_PROGRAM_ALIASES_H
#define __SPROFGEN_PROGRAM_ALIASES_H

#include "util/sprofgen/base/hash-table.h"
#include "util/sprofgen/binary/symbols.h"

/**
 * struct sp_aliases - an index of symbols that share an address; read-only after initialization
 * @symbols: the indexed table; not owned
 * @by_name: GUID of a name without suffixes to 1 + the index of its symbol
 * @starts: the set of their start pcs
 * @sizes: the set of their sizes in bytes
 */
struct sp_aliases {
	const struct sp_symbols *symbols;
	struct sp_map by_name, starts, sizes;
};

void sp_aliases__init(struct sp_aliases *aliases, const struct sp_symbols *symbols);
void sp_aliases__exit(struct sp_aliases *aliases);
/* Returns the indexed symbol that has @name, ignoring suffixes, or NULL. */
const struct sp_symbol *sp_aliases__find(const struct sp_aliases *aliases, const char *name);

#endif /* __SPROFGEN_PROGRAM_ALIASES_H */
