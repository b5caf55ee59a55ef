// SPDX-License-Identifier: GPL-2.0
/*
 * Counts of source locations from GCC's statement markers.
 *
 * GCC gives a basic block the maximum count of its statements. The instructions of a statement are
 * a poor measure of that count: they are deleted, hoisted or sunk, and jump threading duplicates
 * them without a copy ID. A marker stays in its block and is duplicated with it, so the sum over
 * the copies of a marker is the statement's count.
 *
 * The exception is cross jumping, which merges the equal tails of several blocks and keeps the
 * markers of only one. The weight that enters such a tail from the other blocks is excluded where
 * the source order proves that it cannot belong to the marker.
 */
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/gen/gcc-counts.h"
#include "util/sprofgen/gen/gcc-segments.h"
#include "util/sprofgen/program/discriminator.h"

/* Two weights count as equal if they differ by less than 1 / TOLERANCE_DIVISOR. */
#define TOLERANCE_DIVISOR 16
/* Bounds the time of one search for a bypass, in segments. */
#define MAX_SEARCH_SIZE 1024

/* A location in a profile node. */
struct location_count {
	u32 node, location;
	u64 weight; /* the maximum over its columns */
	u64 limit; /* an upper bound of its weight */
	bool has_markers, has_loop_copies;
};

struct last_marker {
	u64 key; /* in counter.column_weights */
	u32 segment;
};

struct counter {
	const struct sp_gcc_scopes *gcc;
	const struct sp_dwarf *dwarf;
	struct sp_context_resolver *resolver;
	const u32 *scope_stacks;
	struct sp_segments segments;
	u32 *marker_segments; /* by statement */
	DECLARE_VEC(struct location_count) locations; /* from 1 */
	struct sp_map location_ids; /* by (node, location) */
	struct sp_map column_weights; /* by (location ID, column) */
	struct last_marker *last_markers; /* by scope */

	u32 generation;
	u32 *generations; /* by segment: of the search that last visited it */
	DECLARE_VEC(u32) queue;
};

static bool exceeds(u64 weight, u64 other)
{
	return weight - weight / TOLERANCE_DIVISOR > other;
}

/* Return the index of the first line range of segment @index, and set @end to the one after. */
static size_t find_lines(const struct counter *counter, u32 index, size_t *end)
{
	const struct sp_segment *segment = &counter->segments.all.v[index];

	*end = segment->weight ?
		       sp_vec__lower_bound(&counter->dwarf->line_ranges, start, segment[1].start) :
		       0;
	return sp_dwarf__first_line_range(counter->dwarf, segment->start);
}

/* A marker has no multiplicity, so one in a vectorized loop takes that of the instructions. */
static u8 get_multiplicity(const struct counter *counter, u32 index)
{
	u8 multiplicity = 1;

	if (!counter->segments.all.v[index].is_loop)
		return 1;
	for (size_t end, i = find_lines(counter, index, &end); i < end; i++)
		multiplicity = max(multiplicity, counter->gcc->copies[i].multiplicity);
	return multiplicity;
}

/*
 * Markers at the end of a block have the same pc as those at the start of the next block. Return
 * whether that can be so at @pc, in segment @index, and the weights of the two blocks differ.
 */
static bool is_ambiguous(const struct counter *counter, u32 index, u32 pc)
{
	struct sp_insn_cache *insns = counter->gcc->program->insn_cache;
	const struct sp_dwarf_range *function = sp_vec__find_le(&counter->dwarf->ranges, start, pc);
	const struct sp_segment *segment = &counter->segments.all.v[index];
	u32 previous = pc - 1;
	enum sp_insn_kind kind;

	if (segment->start != pc || function->start == pc ||
	    !exceeds(segment->weight, segment[-1].fall_through_weight))
		return false;
	while (previous > function->start && !sp_insn_cache__get_size(insns, previous))
		previous--;
	kind = sp_insn_cache__get_kind(insns, previous);
	return kind != SP_INSN_JUMP && kind != SP_INSN_JUMP_INDIRECT && kind != SP_INSN_RETURN &&
	       sp_insn_cache__get_class(insns, previous) != SP_CLASS_PADDING;
}

static bool has_instruction(const struct counter *counter, u32 index,
			    const struct sp_statement *statement)
{
	for (size_t end, i = find_lines(counter, index, &end); i < end; i++) {
		const struct sp_line_range *line = &counter->dwarf->line_ranges.v[i];

		if (line->scope == statement->scope &&
		    line->source.line == statement->source.line &&
		    line->source.discriminator == statement->source.discriminator)
			return true;
	}
	return false;
}

/* At an ambiguous pc, the later block starts with the first marker that has instructions in it. */
static void assign_segments(struct counter *counter)
{
	const struct sp_statements *statements = &counter->dwarf->statements;
	bool in_previous = false;

	counter->marker_segments = sp_new_array(counter->marker_segments, statements->nr);
	sp_vec__for_each(statement, statements) {
		u32 index = sp_segments__find(&counter->segments, statement->pc);

		if (statement == statements->v || statement[-1].pc != statement->pc)
			in_previous = is_ambiguous(counter, index, statement->pc);
		in_previous = in_previous && !has_instruction(counter, index, statement);
		counter->marker_segments[statement - statements->v] = in_previous ? index - 1 :
										    index;
	}
}

/* What the markers of one scope in a segment say about a line. */
struct marker_summary {
	u32 last_line;
	bool has_line_start, has_earlier_line;
};

static struct marker_summary summarize_markers(const struct counter *counter, u32 index, u32 scope,
					       u32 line)
{
	const struct sp_statements *statements = &counter->dwarf->statements;
	const struct sp_segment *segment = &counter->segments.all.v[index];
	struct marker_summary summary = {};

	for (size_t i = sp_vec__lower_bound(statements, pc, segment->start);
	     segment->weight && i < statements->nr && statements->v[i].pc <= segment[1].start;
	     i++) {
		const struct sp_source_location *source = &statements->v[i].source;

		if (statements->v[i].scope != scope || counter->marker_segments[i] != index)
			continue;
		summary.last_line = source->line;
		summary.has_line_start |= source->line == line && !source->discriminator;
		summary.has_earlier_line |= source->line < line;
	}
	return summary;
}

/*
 * Return whether execution reaches segment @index from an earlier line of @scope without passing
 * the start of @line. That is false for all code in a loop that begins at @line.
 */
static bool has_bypass(struct counter *counter, u32 index, u32 scope, u32 line)
{
	counter->generations[index] = ++counter->generation;
	counter->queue.nr = 0;
	sp_vec__push(&counter->queue, index);
	for (size_t i = 0; i < min_t(size_t, counter->queue.nr, MAX_SEARCH_SIZE); i++) {
		u32 to = counter->queue.v[i];
		struct marker_summary summary = summarize_markers(counter, to, scope, line);
		const struct sp_segment_edge *edge =
			sp_segments__find_edges(&counter->segments, to);
		const struct sp_segment_edge *end =
			sp_segments__find_edges(&counter->segments, to + 1);

		if (summary.has_line_start)
			continue;
		if (summary.has_earlier_line)
			return true;
		for (; edge < end; edge++) {
			if (counter->generations[edge->from] != counter->generation)
				sp_vec__push(&counter->queue, edge->from);
			counter->generations[edge->from] = counter->generation;
		}
	}
	return false;
}

/* Return the weight that enters segment @index from later lines than @statement, but not a loop. */
static u64 get_cross_jump_weight(struct counter *counter, u32 index,
				 const struct sp_statement *statement)
{
	const struct sp_segment_edge *edge = sp_segments__find_edges(&counter->segments, index);
	const struct sp_segment_edge *end = sp_segments__find_edges(&counter->segments, index + 1);
	u32 scope = statement->scope, line = statement->source.line;
	u64 weight = 0;

	if (statement->source.discriminator)
		return 0;
	for (; edge < end; edge++) {
		if (summarize_markers(counter, edge->from, scope, line).last_line > line &&
		    has_bypass(counter, edge->from, scope, line))
			sp_sat_add_to(&weight, edge->weight);
	}
	/* With no other predecessor, the blocks were only reordered. */
	return exceeds(counter->segments.all.v[index].weight, weight) ? weight : 0;
}

/* The result is valid until the next call. */
static struct location_count *findnew_location(struct counter *counter, u32 scope,
					       const struct sp_source_location *source)
{
	struct sp_line_location at =
		sp_scope__get_line_location(&counter->dwarf->scopes.v[scope], source, false);
	u32 node =
		sp_context_resolver__get_node(counter->resolver, counter->scope_stacks[scope], 0);
	u32 location = sp_profile__findnew_location(counter->resolver->profile, at.line,
						    at.discriminator, 0);
	u64 *id = sp_map__findnew(&counter->location_ids, sp_pack_u32_pair(node, location));

	if (!*id) {
		*id = counter->locations.nr;
		sp_vec__push(&counter->locations,
			     { .node = node, .location = location, .limit = UINT64_MAX });
	}
	return &counter->locations.v[*id];
}

static u64 get_marker_weight(struct counter *counter, const struct sp_statement *statement,
			     u32 index)
{
	const struct sp_segment *segment = &counter->segments.all.v[index];

	if (!segment->weight)
		return 0;
	if (statement->pc == segment[1].start)
		return segment->fall_through_weight;
	return sp_sat_mul(segment->weight - get_cross_jump_weight(counter, index, statement),
			  get_multiplicity(counter, index));
}

/*
 * All statements of a macro expansion have one column, so consecutive equal markers are one
 * execution. In an unrolled loop, other markers separate the copies.
 */
static void add_marker(struct counter *counter, const struct sp_statement *statement, u32 index)
{
	struct location_count *location =
		findnew_location(counter, statement->scope, &statement->source);
	u64 key = sp_pack_u32_pair(location - counter->locations.v, statement->column);
	struct last_marker *last = &counter->last_markers[statement->scope];
	u64 *column_weight = sp_map__findnew(&counter->column_weights, key);

	if (last->key == key && last->segment == index)
		return;
	*last = (struct last_marker){ .key = key, .segment = index };
	sp_sat_add_to(column_weight, get_marker_weight(counter, statement, index));
	location->weight = max(location->weight, *column_weight);
	location->has_markers = true;
}

/* Unless a line is a loop, its later blocks run no more often than its first. */
static void limit_location(struct counter *counter, u32 index, u32 scope,
			   const struct sp_source_location *source)
{
	struct location_count first, *location;

	if (!source->discriminator || !counter->segments.all.v[index].weight)
		return;
	first = *findnew_location(counter, scope,
				  &(struct sp_source_location){ .line = source->line });
	location = findnew_location(counter, scope, source);
	if (first.has_markers && location->limit > first.weight &&
	    exceeds(counter->segments.all.v[index].weight, first.weight) &&
	    has_bypass(counter, index, scope, source->line))
		location->limit = first.weight;
}

static void store_counts(struct counter *counter, u64 unit)
{
	sp_vec__for_each(location, &counter->locations) {
		struct sp_record *record;

		if (!location->node || (!location->has_markers && location->limit == UINT64_MAX))
			continue;
		record = sp_profile__findnew_record(counter->resolver->profile, location->node,
						    location->location);
		/* If-conversion deletes the markers of conditional statements in a loop's copy. */
		if (location->has_loop_copies)
			record->count = max(record->count, location->weight / unit);
		else if (location->has_markers)
			record->count = min(location->weight, location->limit) / unit;
		else
			record->count = min(record->count, location->limit / unit);
		record->has_count = true;
	}
}

void sp_gcc_scopes__count_statements(const struct sp_gcc_scopes *gcc,
				     const struct sp_counts *counts,
				     struct sp_context_resolver *resolver, const u32 *scope_stacks)
{
	const struct sp_program *program = gcc->program;
	const struct sp_dwarf *dwarf = &program->dwarf;
	const struct sp_statements *statements = &dwarf->statements;
	bool *executed = sp_find_executed_functions(program, counts);
	struct counter counter = {
		.gcc = gcc,
		.dwarf = dwarf,
		.resolver = resolver,
		.scope_stacks = scope_stacks,
	};

	sp_segments__init(&counter.segments, program, counts);
	counter.generations = sp_new_array(counter.generations, counter.segments.all.nr);
	counter.last_markers = sp_new_array(counter.last_markers, dwarf->scopes.nr);
	sp_vec__get_or_grow(&counter.locations, 0);
	assign_segments(&counter);
	for (size_t i = 0; i < statements->nr; i++) {
		if (executed[sp_functions__find_name(&program->functions, statements->v[i].pc)])
			add_marker(&counter, &statements->v[i], counter.marker_segments[i]);
	}
	for (size_t i = 0; i < statements->nr; i++)
		limit_location(&counter, counter.marker_segments[i], statements->v[i].scope,
			       &statements->v[i].source);
	sp_vec__for_each(line, &dwarf->line_ranges) {
		if (!executed[sp_functions__find_name(&program->functions, line->start)])
			continue;
		if (gcc->copies[line - dwarf->line_ranges.v].is_loop_copy)
			findnew_location(&counter, line->scope, &line->source)->has_loop_copies =
				true;
		limit_location(&counter, sp_segments__find(&counter.segments, line->start),
			       line->scope, &line->source);
	}
	store_counts(&counter, counts->period_gcd ?: 1);

	free(executed);
	free(counter.generations);
	free(counter.marker_segments);
	sp_segments__exit(&counter.segments);
	sp_vec__free(&counter.locations);
	sp_vec__free(&counter.queue);
	sp_map__exit(&counter.location_ids);
	sp_map__exit(&counter.column_weights);
	free(counter.last_markers);
}
