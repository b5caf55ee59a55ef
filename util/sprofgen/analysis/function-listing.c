// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/function-listing.h"

#include "util/sprofgen/analysis/code-changes.h"
#include "util/sprofgen/base/sort.h"

static int cmp_locations(const void *left, const void *right, void *names)
{
	const struct sp_listed_location *a = left, *b = right;

	return sp_cmp(sp_line_location__key(&a->location), sp_line_location__key(&b->location)) ?:
		       sp_cmp(!!a->location.callee, !!b->location.callee)			?:
		       sp_cmp(b->count, a->count)						?:
		       strcmp(sp_string_pool__get(names, a->location.callee),
			      sp_string_pool__get(names, b->location.callee));
}

void sp_function_listing__init(struct sp_function_listing *listing,
			       const struct sp_function_index *index, u32 name)
{
	const struct sp_profile *profile = index->profile;
	struct sp_map positions = {}; /* by location id: 1 + its index in @listing->locations */

	*listing = (struct sp_function_listing){ .name = name };
	sp_function_index__for_each_instance(node, index, name) {
		sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
			u64 *position = sp_map__findnew(&positions, record->location);
			struct sp_listed_location *listed;

			if (!*position) {
				sp_vec__push(&listing->locations,
					     { .location =
						       profile->locations.v[record->location] });
				*position = listing->locations.nr;
			}
			listed = &listing->locations.v[*position - 1];
			listed->has_count |= record->has_count;
			sp_sat_add_to(&listed->count, record->count);
			if (record->child && !profile->has_contexts)
				sp_sat_add_to(&listed->inlined_samples,
					      profile->nodes.v[record->child].total_samples);
		}
	}
	sp_vec__sort(&listing->locations, cmp_locations, profile->names);
	sp_map__exit(&positions);
}

void sp_function_listing__exit(struct sp_function_listing *listing)
{
	sp_vec__free(&listing->locations);
	sp_vec__free(&listing->line_counts);
}

static void set_line_count(struct sp_function_listing *listing, u32 offset, u64 count)
{
	struct sp_line_count *line;

	if (sp_line_offset__is_wrapped(offset))
		return;
	line = sp_vec__get_or_grow(&listing->line_counts, offset);
	line->has_count = true;
	line->count = max(line->count, count);
}

/* Gives @count to the lines of @function that have code, or an inlined call, in [@start, @end). */
static void set_range_count(struct sp_function_listing *listing, struct sp_binary_outline *outline,
			    u32 function, u32 start, u32 end, u64 count)
{
	const struct sp_dwarf *dwarf = &outline->program->dwarf;

	for (size_t i = sp_dwarf__first_line_range(dwarf, start);
	     i < dwarf->line_ranges.nr && dwarf->line_ranges.v[i].start < end; i++) {
		u32 id = dwarf->line_ranges.v[i].scope, line = dwarf->line_ranges.v[i].source.line;

		while (id && sp_binary_outline__get_canonical_name(
				     outline, dwarf->scopes.v[id].name) != function) {
			line = dwarf->scopes.v[id].call.line;
			id = dwarf->scopes.v[id].parent;
		}
		if (id && line)
			set_line_count(listing, line - listing->first_line, count);
	}
}

/* Returns the end of the code that runs whenever the block probe at @index in @by_pc is reached. */
static u32 find_block_end(const struct sp_program *program, size_t index)
{
	const struct sp_probes *probes = &program->probes;
	u32 pc = probes->by_pc.v[index].pc, limit = program->insn_cache->image->pc_limit;
	enum sp_insn_kind kind;

	while (++index < probes->by_pc.nr) {
		if (!probes->by_pc.v[index].is_call && probes->by_pc.v[index].pc > pc) {
			limit = probes->by_pc.v[index].pc;
			break;
		}
	}
	do {
		kind = sp_insn_cache__get_kind(program->insn_cache, pc);
		pc = sp_insn_cache__get_next_pc(program->insn_cache, pc);
	} while (pc < limit && (kind == SP_INSN_PLAIN || sp_insn_kind__is_call(kind)));
	return pc;
}

static void map_probes(struct sp_function_listing *listing, struct sp_binary_outline *outline,
		       u32 function)
{
	const struct sp_probes *probes = &outline->program->probes;
	struct sp_map counts = {}; /* by 1 + probe index */

	sp_vec__for_each(listed, &listing->locations) {
		if (!listed->location.callee)
			sp_sat_add_to(sp_map__findnew(&counts, listed->location.line + 1ULL),
				      listed->count);
	}
	for (size_t i = 0; counts.nr && i < probes->by_pc.nr; i++) {
		const struct sp_probe *probe = &probes->by_pc.v[i];
		const struct sp_entry *entry = sp_map__find_slot(&counts, probe->index + 1ULL);

		if (entry->key && probe->pc >= SP_PC_FIRST &&
		    sp_binary_outline__get_canonical_name(
			    outline, probes->nodes.v[probe->node].name) == function)
			set_range_count(listing, outline, function, probe->pc,
					probe->is_call ? probe->pc + 1 :
							 find_block_end(outline->program, i),
					entry->value);
	}
	sp_map__exit(&counts);
}

/* Takes the file of @source, and returns true, if it is the closest yet to the declaration. */
static bool update_file(struct sp_function_listing *listing, struct sp_binary_outline *outline,
			u32 function, u32 scope_id, const struct sp_source_location *source,
			u32 *min_offset)
{
	const struct sp_scope *scope = &outline->program->dwarf.scopes.v[scope_id];
	u32 offset = source->line - scope->first_line;

	if (!source->file || !scope->first_line || offset >= *min_offset ||
	    sp_binary_outline__get_canonical_name(outline, scope->name) != function)
		return false;
	listing->file = sp_string_pool__get(&outline->program->names, source->file);
	listing->first_line = scope->first_line;
	*min_offset = offset;
	return true;
}

bool sp_function_listing__map_to_source(struct sp_function_listing *listing,
					struct sp_binary_outline *outline, u32 function)
{
	const struct sp_program *program = outline->program;
	const struct sp_dwarf *dwarf = &program->dwarf;
	u32 min_offset = UINT32_MAX;

	sp_vec__for_each(range, &dwarf->line_ranges) {
		const struct sp_source_location *source = &range->source;

		for (u32 id = range->scope; id; id = dwarf->scopes.v[id].parent) {
			if (update_file(listing, outline, function, id, source, &min_offset))
				listing->pc = range->start;
			source = &dwarf->scopes.v[id].call;
		}
	}
	if (!listing->file)
		return false;
	if (program->by_probes) {
		map_probes(listing, outline, function);
		return true;
	}
	sp_vec__for_each(listed, &listing->locations) {
		if (!listed->location.callee)
			set_line_count(listing, listed->location.line, listed->count);
	}
	return true;
}
