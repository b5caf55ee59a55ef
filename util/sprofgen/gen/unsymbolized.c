// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/unsymbolized.h"

#include "util/sprofgen/gen/context-groups.h"
#include "util/sprofgen/gen/recursion.h"
#include "util/sprofgen/program/discriminator.h"

/* Cached results for one scope. @context is valid while @generation is the current one. */
struct scope_cache {
	u32 generation, context;
	u32 call_frame;
};

struct range_location {
	u32 first_line_range; /* index of the one at the start of the branch range */
	u32 last_scope; /* of its branch */
};

struct builder {
	struct sp_unsymbolized *profile;
	const struct sp_program *program; /* NULL unless contexts are source frames */
	const struct sp_gen_config *config;
	u32 empty_context;

	struct sp_string_pool frames;
	struct sp_map calls; /* caches describe_call() by pc */
	DECLARE_VEC(u32) stack, compressed; /* frames, outermost first */
	u32 generation; /* incremented when @stack changes to another context */
	DECLARE_VEC(struct scope_cache) scope_caches;
	struct range_location *range_locations;
	struct sp_buffer text;
};

static u32 intern_frame(struct builder *builder, char *text)
{
	u32 frame = sp_string_pool__intern(&builder->frames, text);

	free(text);
	return frame;
}

static u32 intern_source_frame(struct builder *builder, u32 scope,
			       const struct sp_source_location *source)
{
	const struct sp_program *program = builder->program;
	struct sp_line_location location = sp_scope__get_line_location(
		&program->dwarf.scopes.v[scope], source, !program->symbols.flow_sensitive);

	builder->text.nr = 0;
	sp_buffer__append_frame(&builder->text,
				sp_string_pool__get(&program->names, location.callee),
				location.line, location.discriminator);
	return sp_string_pool__intern_bytes(&builder->frames, (char *)builder->text.v,
					    builder->text.nr);
}

/* Push the frames from the enclosing function down to the call site of scope @id. */
static void push_callers(struct builder *builder, u32 id)
{
	const struct sp_scope *scope = &builder->program->dwarf.scopes.v[id];
	struct scope_cache *cache;

	if (!scope->parent)
		return;
	push_callers(builder, scope->parent);
	cache = &builder->scope_caches.v[id];
	cache->call_frame = cache->call_frame ?:
				    intern_source_frame(builder, scope->parent, &scope->call);
	sp_vec__push(&builder->stack, cache->call_frame);
}

/* Return the pair of the scope and the frame of the call at @pc, or 0 if it has no line. */
static u64 describe_call(struct builder *builder, u32 pc)
{
	const struct sp_unsymbolized *profile = builder->profile;
	const struct sp_line_range *line;

	if (!builder->program)
		return sp_pack_u32_pair(
			0, intern_frame(builder,
					sp_asprintf("0x%llx",
						    sp_unsymbolized__pc_to_number(profile, pc))));
	line = sp_dwarf__find_line_range(&builder->program->dwarf, pc);
	if (!line)
		return 0;
	return sp_pack_u32_pair(line->scope,
				intern_source_frame(builder, line->scope, &line->source));
}

static void push_call(struct builder *builder, u32 pc)
{
	u64 *call = sp_map__findnew(&builder->calls, pc);

	*call = *call ?: describe_call(builder, pc);
	if (sp_u32_pair__first(*call))
		push_callers(builder, sp_u32_pair__first(*call));
	if (*call)
		sp_vec__push(&builder->stack, sp_u32_pair__second(*call));
	else
		builder->stack.nr = 0;
}

static u32 intern_context(struct builder *builder, const u32 *frames, u32 nr, const char *leaf)
{
	builder->text.nr = 0;
	for (u32 i = 0; i < nr; i++) {
		const struct sp_pooled_string *frame = &builder->frames.strings.v[frames[i]];

		sp_buffer__append(&builder->text, frame->text, frame->len);
		if (i + 1 < nr || *leaf)
			sp_buffer__append_str(&builder->text, SP_FRAME_SEPARATOR);
	}
	sp_buffer__append(&builder->text, leaf, strlen(leaf) + 1);
	return sp_string_pool__intern_bytes(&builder->profile->contexts, (char *)builder->text.v,
					    builder->text.nr - 1);
}

/* Return the context of the code in @scope under the current stack. */
static u32 get_source_context(struct builder *builder, u32 scope)
{
	const struct sp_program *program = builder->program;
	struct scope_cache *cache = &builder->scope_caches.v[scope];
	u32 depth = builder->stack.nr, nr, nr_kept, *frames;

	if (!scope || cache->generation == builder->generation)
		return scope ? cache->context : builder->empty_context;
	push_callers(builder, scope);
	nr = builder->stack.nr;
	builder->compressed.nr = 0;
	frames = memcpy(sp_vec__extend(&builder->compressed, nr), builder->stack.v,
			nr * sizeof(u32));
	builder->stack.nr = depth;
	nr = sp_compress_recursion(frames, nr, builder->config->max_recursion);
	nr_kept = min_t(u32, nr, builder->config->max_depth);
	cache->generation = builder->generation;
	cache->context = intern_context(builder, frames + nr - nr_kept, nr_kept,
					sp_string_pool__get(&program->names,
							    program->dwarf.scopes.v[scope].name));
	return cache->context;
}

static void add_record(struct builder *builder, u32 context, bool is_branch, u32 from, u32 to,
		       u64 count)
{
	sp_vec__push(&builder->profile->records, {
							 .context = context,
							 .is_branch = is_branch,
							 .ends = sp_pack_u32_pair(from, to),
							 .count = count,
						 });
}

static bool have_same_callers(const struct sp_scope *scopes, u32 a, u32 b)
{
	for (; a != b && a && b; a = scopes[a].parent, b = scopes[b].parent) {
		if (scopes[a].call.line != scopes[b].call.line ||
		    scopes[a].call.discriminator != scopes[b].call.discriminator ||
		    scopes[scopes[a].parent].name != scopes[scopes[b].parent].name)
			return false;
	}
	return a == b;
}

/* Return the scope at @pc. The search starts at line range *@index, which it advances. */
static u32 find_scope_from(const struct sp_dwarf *dwarf, size_t *index, u32 pc)
{
	while (*index < dwarf->line_ranges.nr && dwarf->line_ranges.v[*index].end <= pc)
		++*index;
	return *index < dwarf->line_ranges.nr && dwarf->line_ranges.v[*index].start <= pc ?
		       dwarf->line_ranges.v[*index].scope :
		       0;
}

/* Split @range wherever the inline stack changes. */
static void add_source_range(struct builder *builder, const struct sp_branch_range *range,
			     size_t index, u64 count)
{
	const struct sp_dwarf *dwarf = &builder->program->dwarf;
	u32 start = range->start, scope = find_scope_from(dwarf, &index, start);

	for (u32 pc = start, next; pc <= range->from; pc = next) {
		u32 next_scope;

		next = sp_insn_cache__get_next_pc(builder->program->insn_cache, pc);
		next_scope = next <= range->from ? find_scope_from(dwarf, &index, next) : 0;
		if (scope && have_same_callers(dwarf->scopes.v, scope, next_scope))
			continue;
		add_record(builder, get_source_context(builder, scope), false, start, pc, count);
		start = next;
		scope = next_scope;
	}
}

static void add_group(struct builder *builder, const struct sp_context_group *group,
		      const struct sp_counts *counts)
{
	u32 context = 0;

	builder->stack.nr = 0;
	builder->generation++;
	for (u32 i = 0; i < group->nr_calls; i++)
		push_call(builder, group->calls[i]);
	if (!builder->program)
		context = intern_context(builder, builder->stack.v, builder->stack.nr, "");

	sp_context_group__for_each(entry, group) {
		const struct sp_branch_range *range =
			&counts->ranges.v[sp_context_key__range(entry->key)];
		u32 ahead = sp_context_key__range(entry[SP_GROUP_LOOKAHEAD].key);
		u64 count = sp_scale_count(entry->value, counts->samples,
					   counts->weight / counts->period_gcd);
		const struct range_location *location =
			&builder->range_locations[sp_context_key__range(entry->key)];

		__builtin_prefetch(&counts->ranges.v[ahead]);
		__builtin_prefetch(&builder->range_locations[ahead]);
		if ((range->flags & SP_RANGE_VALID) && context)
			add_record(builder, context, false, range->start, range->from, count);
		else if (range->flags & SP_RANGE_VALID)
			add_source_range(builder, range, location->first_line_range, count);
		if (range->to >= SP_PC_FIRST)
			add_record(builder,
				   context ?: get_source_context(builder, location->last_scope),
				   true, range->from, range->to, count);
	}
}

static void locate_ranges(struct builder *builder, const struct sp_counts *counts)
{
	builder->range_locations = sp_new_array(builder->range_locations, counts->ranges.nr);
	for (u32 id = 1; builder->program && id < counts->ranges.nr; id++) {
		const struct sp_dwarf *dwarf = &builder->program->dwarf;

		builder->range_locations[id] = (struct range_location){
			.first_line_range =
				sp_dwarf__first_line_range(dwarf, counts->ranges.v[id].start),
			.last_scope = sp_dwarf__find_scope(dwarf, counts->ranges.v[id].from),
		};
	}
}

void sp_unsymbolized__add_counts(struct sp_unsymbolized *profile, const struct sp_program *program,
				 struct sp_counts *counts, const struct sp_gen_config *options)
{
	struct builder builder = { .profile = profile, .program = program, .config = options };
	struct sp_gen_config config = *options;
	struct sp_context_groups groups;
	struct sp_context_group group;
	struct sp_context_iter iter;

	/* With source frames, recursion is compressed after inline stacks are expanded. */
	if (program) {
		config.max_recursion = 0;
		sp_vec__get_or_grow(&builder.scope_caches, program->dwarf.scopes.nr);
	}
	builder.empty_context = sp_string_pool__intern(&profile->contexts, "");
	sp_vec__reserve(&builder.stack, 1);
	sp_context_groups__take_counts(&groups, counts, &config);
	locate_ranges(&builder, counts);
	sp_context_iter__init(&iter, &groups, 0, 1);
	while (sp_context_iter__next(&iter, &group))
		add_group(&builder, &group, counts);
	sp_context_groups__exit(&groups);

	sp_string_pool__exit(&builder.frames);
	sp_map__exit(&builder.calls);
	sp_vec__free(&builder.stack);
	sp_vec__free(&builder.compressed);
	sp_vec__free(&builder.scope_caches);
	sp_vec__free(&builder.text);
	free(builder.range_locations);
}
