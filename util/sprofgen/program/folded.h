/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that the linker's identical code folding (ICF) replaced with another, the kept one.
 *
 * All linkers keep the symbol, the DIEs, the line number sequence and the probe descriptor of a
 * folded function. gold also keeps its probes and the addresses in its DIEs; lld discards them.
 */
#ifndef __SPROFGEN_PROGRAM_FOLDED_H
#define __SPROFGEN_PROGRAM_FOLDED_H

#include "util/sprofgen/program/functions.h"

/**
 * struct sp_fold - a folded function that has no line ranges or probes in the program
 * @symbol: its symbol
 * @name: string ID of its name
 * @kept_name: string ID of the name of the function whose code it shares
 * @die: its debug info, or NULL
 * @kept_scope: the scope of the kept function, if both have the same tree of inlined instances;
 *	then scope @kept_scope + N corresponds to scope N of @die. Otherwise 0.
 */
struct sp_fold {
	const struct sp_symbol *symbol;
	u32 name, kept_name;
	const struct sp_alias_die *die;
	u32 kept_scope;
};

/**
 * struct sp_folds - the folded functions among the selected ones
 * @all: sorted by address
 * @names: the set of the string IDs of all functions that share their code, kept ones included
 */
struct sp_folds {
	DECLARE_VEC(struct sp_fold) all;
	struct sp_map names;
};

/* @probes is NULL for a profile by lines. The result points into @aliases->symbols and @dwarf. */
void sp_folds__init(struct sp_folds *folds, const struct sp_aliases *aliases,
		    const struct sp_functions *functions, const struct sp_dwarf *dwarf,
		    const struct sp_probes *probes, struct sp_string_pool *names);
void sp_folds__exit(struct sp_folds *folds);

static inline bool sp_folds__has_name(const struct sp_folds *folds, u32 name)
{
	return sp_map__get(&folds->names, name);
}

#endif /* __SPROFGEN_PROGRAM_FOLDED_H */
