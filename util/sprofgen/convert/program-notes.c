// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/program-notes.h"

static const char *get_scope_name(const struct sp_program *program, u32 scope)
{
	return sp_string_pool__get(&program->names, program->dwarf.scopes.v[scope].name);
}

/* Returns the base name of the file of the function's own code in @range, or "". */
static const char *get_file_name(const struct sp_program *program,
				 const struct sp_dwarf_range *range)
{
	const struct sp_dwarf *dwarf = &program->dwarf;

	for (size_t i = sp_dwarf__first_line_range(dwarf, range->start);
	     i < dwarf->line_ranges.nr && dwarf->line_ranges.v[i].start < range->end; i++) {
		if (dwarf->line_ranges.v[i].scope == range->scope)
			return basename(sp_string_pool__get(&program->names,
							    dwarf->line_ranges.v[i].source.file));
	}
	return "";
}

/* The copies of a static function from a header have the same lines, and so can share a profile. */
static bool is_same_source(const struct sp_program *program, const struct sp_dwarf_range *a,
			   const struct sp_dwarf_range *b)
{
	const struct sp_scope *scopes = program->dwarf.scopes.v;

	return a->unit == b->unit ||
	       (scopes[a->scope].first_line == scopes[b->scope].first_line &&
		!strcmp(get_file_name(program, a), get_file_name(program, b)));
}

static void add_same_name_note(struct sp_conversion *conversion)
{
	const struct sp_program *program = &conversion->program;
	const struct sp_dwarf *dwarf = &program->dwarf;
	struct sp_map first_ranges = {}, conflicts = {};
	u32 example = 0;

	sp_vec__for_each(range, &dwarf->ranges) {
		u32 name = dwarf->scopes.v[range->scope].name;
		u64 *first;

		/* The start of a function is in the set even if only its name is sampled. */
		if (!sp_pc_set__intersects(&conversion->request.sampled, range->start + 1,
					   range->end))
			continue;
		first = sp_map__findnew(&first_ranges, name);
		if (!*first) {
			*first = range - dwarf->ranges.v + 1;
		} else if (!is_same_source(program, &dwarf->ranges.v[*first - 1], range)) {
			*sp_map__findnew(&conflicts, name) = true;
			example = example ?: range->scope;
		}
	}
	if (example)
		sp_output_summary__add_note(
			&conversion->summary,
			"different static functions share a name, and so a profile (names: %zu, such as %s); build with -funique-internal-linkage-names",
			conflicts.nr, get_scope_name(program, example));
	sp_map__exit(&first_ranges);
	sp_map__exit(&conflicts);
}

void sp_conversion__add_program_notes(struct sp_conversion *conversion)
{
	const struct sp_program *program = &conversion->program;
	const struct sp_dwarf *dwarf = &program->dwarf;

	if (!program->by_probes && dwarf->minimal_functions.nr)
		sp_output_summary__add_note(
			&conversion->summary,
			"debug info with line tables only has no linkage names, so the profile omits code (functions: %zu, such as %s); build with -g",
			dwarf->minimal_functions.nr,
			get_scope_name(program, dwarf->minimal_functions.v[0].scope));
	/* GCC's conversion reports functions with the same name itself. */
	if (!(conversion->needs & SP_NEEDS_ORIGINS))
		add_same_name_note(conversion);
	else if (program->folds.all.nr)
		sp_output_summary__add_note(
			&conversion->summary,
			"functions that the linker folded into another have no profile (functions: %zu, such as %s); link the profiled build without --icf",
			program->folds.all.nr, program->folds.all.v[0].symbol->name);
}
