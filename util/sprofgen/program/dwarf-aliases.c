// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-aliases.h"

bool sp_die__can_have_alias(Dwarf_Die die, const struct sp_dwarf_request *request)
{
	const struct sp_aliases *aliases = request->aliases;
	Dwarf_Addr base, start, end;

	if (!aliases || !aliases->starts.nr)
		return false;
	for (ptrdiff_t offset = 0;
	     (offset = dwarf_ranges(&die, offset, &base, &start, &end)) > 0;) {
		if (sp_map__get(&aliases->starts, sp_image__address_to_pc(request->image, start)))
			return true;
		/* lld sets the start to 0, or both ends to 1 in DWARF 4's .debug_ranges. */
		if (start == 0 ? sp_map__get(&aliases->sizes, end) : start == 1)
			return true;
	}
	return false;
}

/* Returns the number of lines from @declaration to the nearest later line in @sequence. */
static u32 get_line_distance(const struct sp_lines *lines, const struct sp_line_sequence *sequence,
			     struct sp_source_location declaration)
{
	u32 distance = UINT32_MAX - 1;

	for (u32 i = 0; i < sequence->nr_rows; i++) {
		const struct sp_line_row *row = &lines->alias_rows.v[sequence->first_row + i];

		if (row->source.file == declaration.file)
			distance = min(distance, row->source.line - declaration.line);
	}
	return distance;
}

/* All functions that were folded in one unit have a sequence at the same address. */
void sp_alias_die__add_rows(struct sp_alias_die *die, struct sp_dwarf *dwarf,
			    const struct sp_lines *lines, struct sp_source_location declaration)
{
	const struct sp_line_sequence *best = NULL;

	die->line_distance = UINT32_MAX;
	sp_vec__for_each(sequence, &lines->alias_sequences) {
		u32 distance;

		if (sequence->start != die->start)
			continue;
		distance = get_line_distance(lines, sequence, declaration);
		if (distance < die->line_distance) {
			die->line_distance = distance;
			best = sequence;
		}
	}
	if (!best)
		return;
	die->first_row = dwarf->alias_rows.nr;
	die->nr_rows = best->nr_rows;
	for (u32 i = 0; i < best->nr_rows; i++)
		sp_vec__push(&dwarf->alias_rows, lines->alias_rows.v[best->first_row + i]);
}
