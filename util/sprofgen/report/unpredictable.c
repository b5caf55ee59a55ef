// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the unpredictable locations for the pass plugin. "f:3.1" is line offset 3, discriminator 1
 * of f, in all its inlined copies. If one copy is known to be predictable, each unpredictable copy
 * is listed with its inline context instead, as in "[main:7 @ f:3.1]".
 */
#include "util/sprofgen/report/branches.h"

#include "util/sprofgen/report/display-names.h"

#define HEADER "# perf sprofgen unpredictable 1\n"

struct writer {
	const struct sp_mispredicts *mispredicts;
	struct sp_display_names display_names;
	struct sp_buffer text;
	struct sp_string_pool keys;
	/* By id in @keys, which has each location with and without its inline context. */
	DECLARE_VEC(struct location {
		struct sp_mispredict_counts sum;
		u32 generic_id;	/* with a context: the id of the location without it */
		bool has_predictable_copy;
	}) locations;
};

static void format_frame(struct writer *writer, u32 scope, const struct sp_source_location *source)
{
	const struct sp_program *program = writer->mispredicts->program;
	struct sp_line_location line_location =
		sp_program__get_line_location(program, scope, source, 0);
	u32 name = program->dwarf.scopes.v[scope].name;

	sp_buffer__append_frame(&writer->text,
				sp_display_names__get(&writer->display_names, name, 0),
				line_location.line, line_location.discriminator);
}

static void format_callers(struct writer *writer, u32 id)
{
	const struct sp_scope *scope = &writer->mispredicts->program->dwarf.scopes.v[id];

	if (!scope->parent)
		return;
	format_callers(writer, scope->parent);
	format_frame(writer, scope->parent, &scope->call);
	sp_buffer__append_str(&writer->text, SP_FRAME_SEPARATOR);
}

/* Adds @counts to the location whose key is in @writer->text, and empties that. Returns its id. */
static u32 add_to_location(struct writer *writer, struct sp_mispredict_counts counts)
{
	u32 id = sp_string_pool__intern_bytes(&writer->keys, (char *)writer->text.v,
					      writer->text.nr);
	struct location *location = sp_vec__get_or_grow(&writer->locations, id);

	sp_sat_add_to(&location->sum.executions, counts.executions);
	sp_sat_add_to(&location->sum.misses, counts.misses);
	writer->text.nr = 0;
	return id;
}

static void add_function(void *arg, const struct sp_cfg_counts *cfg_counts)
{
	struct writer *writer = arg;

	for (u32 id = 0; id < cfg_counts->cfg->blocks.nr; id++) {
		const struct sp_block *block = &cfg_counts->cfg->blocks.v[id];
		struct sp_mispredict_counts counts;
		struct sp_line_range range;
		u32 generic_id, copy_id;

		if ((block->kind != SP_INSN_COND && block->kind != SP_INSN_JUMP_INDIRECT) ||
		    !cfg_counts->blocks.v[id].count)
			continue;
		range = sp_program__get_line_range(cfg_counts->program, block->last);
		/* The compiler gives line 0 to code that it merged from several lines. */
		if (!range.source.line)
			continue;
		counts = sp_mispredicts__get_counts(writer->mispredicts, cfg_counts, id);
		format_frame(writer, range.scope, &range.source);
		generic_id = add_to_location(writer, counts);
		sp_buffer__append_str(&writer->text, "[");
		format_callers(writer, range.scope);
		format_frame(writer, range.scope, &range.source);
		sp_buffer__append_str(&writer->text, "]");
		copy_id = add_to_location(writer, counts);
		writer->locations.v[copy_id].generic_id = generic_id;
	}
}

static bool is_listed_without_context(const struct writer *writer, const struct location *location)
{
	return !location->has_predictable_copy &&
	       sp_mispredicts__classify(writer->mispredicts, location->sum) == SP_UNPREDICTABLE;
}

static bool is_listed(const struct writer *writer, const struct location *location)
{
	if (!location->generic_id)
		return is_listed_without_context(writer, location);
	return !is_listed_without_context(writer, &writer->locations.v[location->generic_id]) &&
	       sp_mispredicts__classify(writer->mispredicts, location->sum) == SP_UNPREDICTABLE;
}

/* The keys are interned in address order, so the output is in address order too. */
size_t sp_write_unpredictable(struct sp_output *output, const struct sp_mispredicts *mispredicts)
{
	struct writer writer = {
		.mispredicts = mispredicts,
		.display_names.names = &mispredicts->program->names,
	};
	size_t nr = 0;

	sp_cfg_counts__visit_all(mispredicts->program, mispredicts->counts, add_function, &writer);
	sp_vec__for_each(location, &writer.locations) {
		if (location->generic_id &&
		    sp_mispredicts__classify(mispredicts, location->sum) == SP_PREDICTABLE)
			writer.locations.v[location->generic_id].has_predictable_copy = true;
	}
	sp_buffer__append_str(&output->buffer, HEADER);
	for (u32 id = 1; id < writer.locations.nr; id++) {
		if (!is_listed(&writer, &writer.locations.v[id]))
			continue;
		sp_buffer__append_str(&output->buffer, sp_string_pool__get(&writer.keys, id));
		sp_buffer__printf(&output->buffer, "\t# %.2f\n",
				  sp_mispredict_counts__ratio(writer.locations.v[id].sum));
		sp_output__write_if_full(output);
		nr++;
	}
	sp_display_names__exit(&writer.display_names);
	sp_vec__free(&writer.text);
	sp_string_pool__exit(&writer.keys);
	sp_vec__free(&writer.locations);
	return nr;
}
