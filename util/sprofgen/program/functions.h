/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The address ranges of the sampled functions, from DWARF and, for code without DWARF, from
 * symbols. A name identifies a function: static functions with the same name share a profile, as
 * do the fragments and clones of a function. See BinaryFunction and FuncRange in llvm-profgen.
 */
#ifndef __SPROFGEN_PROGRAM_FUNCTIONS_H
#define __SPROFGEN_PROGRAM_FUNCTIONS_H

#include "util/sprofgen/program/dwarf.h"
#include "util/sprofgen/program/pseudo-probes.h"

/**
 * struct sp_function - one contiguous address range of a function
 * @start: its first pc
 * @end: the pc after its last byte
 * @name: string ID of the function's name
 * @callee: string ID of the callee of a branch to @start, or 0 if @start is not an entry
 * @has_dwarf: the range is from DWARF, not from a symbol
 */
struct sp_function {
	u32 start, end;
	u32 name;
	u32 callee;
	bool has_dwarf;
};

/* Sorted and disjoint. */
DEFINE_VEC(sp_functions, struct sp_function);

/* @probes is NULL for a profile by lines. */
void sp_functions__init(struct sp_functions *functions, const struct sp_symbols *symbols,
			const struct sp_dwarf *dwarf, const struct sp_probes *probes,
			struct sp_string_pool *names);

static inline struct sp_function *sp_functions__find(const struct sp_functions *functions, u32 pc)
{
	struct sp_function *function = sp_vec__find_le(functions, start, pc);

	return function && pc < function->end ? function : NULL;
}

/* Returns the name of the function that contains @pc, or 0. */
static inline u32 sp_functions__find_name(const struct sp_functions *functions, u32 pc)
{
	const struct sp_function *function = sp_functions__find(functions, pc);

	return function ? function->name : 0;
}

/* Returns the name of the callee of a branch to @pc, or 0 if @pc is not an entry. */
static inline u32 sp_functions__find_callee(const struct sp_functions *functions, u32 pc)
{
	const struct sp_function *function = sp_functions__find(functions, pc);

	return function && function->start == pc ? function->callee : 0;
}

#endif /* __SPROFGEN_PROGRAM_FUNCTIONS_H */
