// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/cfi-jump-tables.h"

#include <linux/string.h>

/* The size of endbr64 or bti, which can precede the jump of an entry. */
#define LANDING_PAD_SIZE 4

/* The entry of NAME is either NAME, and the function is NAME.cfi; or NAME.cfi_jt; or unnamed. */
static bool is_entry(const struct sp_program *program, const struct sp_branch_range *range)
{
	const struct sp_symbol *entry, *function;

	if (!(range->flags & SP_RANGE_VALID) || range->from - range->start > LANDING_PAD_SIZE ||
	    sp_insn_cache__get_kind(program->insn_cache, range->from) != SP_INSN_JUMP ||
	    !sp_functions__find_callee(&program->functions, range->to))
		return false;
	entry = sp_symbols__find(&program->symbols, range->start);
	if (!entry)
		return !sp_functions__find(&program->functions, range->start);
	/* The symbol that marks the table of a type can precede that of an entry. */
	if (strstr(entry->name, ".cfi_jt") || strstr(entry->name, ".cfi.jumptable") ||
	    strstarts(entry->name, "__typeid_"))
		return true;
	function = sp_symbols__find(&program->symbols, range->to);
	return function && entry->start == range->start && strstarts(function->name, entry->name) &&
	       !strcmp(function->name + strlen(entry->name), ".cfi");
}

void sp_bypass_cfi_jump_tables(struct sp_counts *counts, const struct sp_program *program)
{
	struct sp_map functions = {}, jumps = {};

	sp_vec__for_each(range, &counts->ranges) {
		if (is_entry(program, range)) {
			*sp_map__findnew(&functions, range->start) = range->to;
			*sp_map__findnew(&jumps, range->from) = true;
		}
	}
	for (size_t i = 1; jumps.nr && i < counts->ranges.nr; i++) {
		struct sp_branch_range *range = &counts->ranges.v[i];

		range->to = sp_map__get(&functions, range->to) ?: range->to;
		if (sp_map__get(&jumps, range->from)) {
			range->to = SP_PC_OUTSIDE;
			range->flags = 0;
		}
	}
	sp_map__exit(&functions);
	sp_map__exit(&jumps);
}
