/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Function symbols. perf's symbol tables are unsuitable here: probes refer to every alias by its
 * exact mangled name, and only the sampled functions need processing.
 */
#ifndef __SPROFGEN_BINARY_SYMBOLS_H
#define __SPROFGEN_BINARY_SYMBOLS_H

#include "util/sprofgen/binary/image.h"
#include "util/sprofgen/binary/pc-set.h"

struct sp_symbol {
	u32 start, end;
	const char *name; /* valid until the image is closed */
	bool selected, is_weak, is_local;
};

struct sp_symbols {
	DECLARE_VEC(struct sp_symbol) all; /* sorted by start, then in file order */
	bool flow_sensitive;  /* built with flow-sensitive discriminators */
};

void sp_symbols__init(struct sp_symbols *symbols, const struct sp_image *image);
void sp_symbols__exit(struct sp_symbols *symbols);
/* Returns the first of the symbols that contain @pc, or NULL. */
struct sp_symbol *sp_symbols__find(const struct sp_symbols *symbols, u32 pc);
/*
 * Sets sp_symbol.selected on the symbols that contain one of @pcs, and on their fragments, their
 * clones and functions with the same name, which all share one profile. Adds the start of each
 * selected symbol to @pcs.
 */
void sp_symbols__select(struct sp_symbols *symbols, struct sp_pc_set *pcs);

#endif /* __SPROFGEN_BINARY_SYMBOLS_H */
