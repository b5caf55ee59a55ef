// SPDX-License-Identifier: GPL-2.0
/*
 * Attribution of range counts to source lines. The counterpart in llvm-profgen is the line-based
 * part of ProfileGenerator and CSProfileGenerator.
 *
 * All instructions of a source location run each time the location does, so its count is the
 * maximum of their counts. A function's total is the sum over its instructions: weighted by their
 * size in bytes without contexts, and unweighted with contexts, as LLVM's thresholds expect.
 *
 * GCC reads the profile before it duplicates code, so for GCC the counts of copies are summed.
 */
#include "util/sprofgen/binary/suffixes.h"
#include "util/sprofgen/gen/attribute.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/gen/gcc-counts.h"
#include "util/sprofgen/profile/passes.h"
#include "util/sprofgen/program/discriminator.h"

/* A location in an inline stack. Any number of line ranges map to one slot. */
struct line_slot {
	u32 inline_stack, location;
	u32 function; /* name of the enclosing function, if the profile has contexts */
	u32 copy; /* for GCC: distinguishes copies of the code, whose counts are summed */
};

/* The counts of one slot in the current context. */
struct line_count {
	u64 max_count, total;
	bool touched;
};

/* How one line range contributes to its slot. */
struct line_weight {
	u32 slot;
	u32 factor; /* duplication factor */
	u32 size; /* of all its instructions; see measure_insns() */
};

/* The context-independent properties of one branch range. */
struct range_info {
	u32 start, end; /* indexes of the line ranges that it covers */
	u32 from; /* 1 + the index of the line range of its branch, or 0 */
	u32 callee; /* inline stack of the function that the branch enters, or 0 */
	u32 function; /* name of the function that contains the branch target */
};

/* An address at which the execution count changes by @delta. */
struct boundary {
	u32 pc;
	u32 line_range; /* index of the first one that ends after @pc */
	__int128 delta;
};

/* State that all threads share. It is read-only while they count. */
struct attribution {
	struct sp_inline_stacks stacks;
	struct sp_profile *profile;
	struct sp_program *program;
	const struct sp_counts *counts;
	struct sp_gcc_scopes *gcc;
	bool packed; /* discriminators encode LLVM's base and duplication factor */
	u32 *scope_stacks; /* inline stack by scope */
	u32 *zero_sets; /* by inline stack; NULL unless contexts get zero counts */
	struct line_weight *weights; /* by line range */
	struct range_info *range_infos; /* by branch range */
	DECLARE_VEC(struct line_slot) slots;
	struct sp_index slot_index;
};

/* Per-thread state. */
struct counter {
	const struct attribution *attribution;
	struct sp_context_resolver *resolver;
	struct line_count *line_counts; /* by slot */
	DECLARE_VEC(u32) touched_slots;
	DECLARE_VEC(struct boundary) boundaries;
};

static const struct attribution *get_attribution(const struct sp_inline_stacks *stacks)
{
	return container_of((struct sp_inline_stacks *)stacks, struct attribution, stacks);
}

static struct sp_inline_location get_inline_location(const struct attribution *attribution,
						     u32 scope,
						     const struct sp_source_location *source)
{
	struct sp_line_location location = sp_scope__get_line_location(
		&attribution->program->dwarf.scopes.v[scope], source, attribution->packed);

	return (struct sp_inline_location){
		.inline_stack = attribution->scope_stacks[scope],
		.line = location.line,
		.discriminator = location.discriminator,
	};
}

static struct sp_inline_location locate_call(const struct sp_inline_stacks *stacks, u32 pc)
{
	const struct sp_line_range *line = sp_dwarf__find_line_range(&stacks->program->dwarf, pc);

	if (!line)
		return (struct sp_inline_location){};
	return get_inline_location(get_attribution(stacks), line->scope, &line->source);
}

/* LLVM loads the profile before it splits a coroutine into its parts. */
static u32 strip_coroutine_suffix(struct sp_string_pool *names, u32 name)
{
	const char *text = sp_string_pool__get(names, name);
	size_t len = sp_name__coroutine_len(text);

	return text[len] ? sp_string_pool__intern_bytes(names, text, len) : name;
}

static void build_scope_stacks(struct attribution *attribution)
{
	struct sp_program *program = attribution->program;
	u32 *stripped = sp_new_array(stripped, sp_string_pool__id_limit(&program->names));

	attribution->scope_stacks = sp_calloc(program->dwarf.scopes.nr, sizeof(u32));
	for (u32 id = 1; id < program->dwarf.scopes.nr; id++) {
		const struct sp_scope *scope = &program->dwarf.scopes.v[id];
		struct sp_inline_location call = {};

		if (scope->parent)
			call = get_inline_location(attribution, scope->parent, &scope->call);
		if (!stripped[scope->name])
			stripped[scope->name] =
				strip_coroutine_suffix(&program->names, scope->name);
		attribution->scope_stacks[id] = sp_inline_stacks__findnew(
			&attribution->stacks, call.inline_stack, call.line, call.discriminator,
			stripped[scope->name]);
	}
	free(stripped);
}

static void build_range_infos(struct attribution *attribution)
{
	const struct sp_counts *counts = attribution->counts;
	const struct sp_program *program = attribution->program;
	const struct sp_gcc_scopes *gcc = attribution->gcc;

	attribution->range_infos = sp_calloc_dense(counts->ranges.nr, sizeof(struct range_info));
	for (u32 id = 1; id < counts->ranges.nr; id++) {
		const struct sp_branch_range *range = &counts->ranges.v[id];
		struct range_info *info = &attribution->range_infos[id];
		u32 callee = sp_functions__find_callee(&program->functions, range->to);
		const struct sp_line_range *line;

		if (range->flags & SP_RANGE_VALID) {
			info->start = sp_dwarf__first_line_range(&program->dwarf, range->start);
			info->end = sp_dwarf__first_line_range(&program->dwarf, range->from + 1);
		}
		if (!callee || (gcc && !sp_gcc_scopes__is_call(gcc, range)))
			continue;
		line = sp_dwarf__find_line_range(&program->dwarf, range->from);
		if (gcc && !sp_gcc_scopes__has_target(gcc, range))
			line = NULL;
		info->from = line ? line - program->dwarf.line_ranges.v + 1 : 0;
		info->callee = sp_inline_stacks__findnew(&attribution->stacks, 0, 0, 0, callee);
		info->function = sp_functions__find_name(&program->functions, range->to);
	}
}

/*
 * Return the size of the instructions that start in [@start, @end): their number if the profile
 * has contexts, and otherwise their bytes.
 */
static u32 measure_insns(const struct attribution *attribution, u32 start, u32 end)
{
	struct sp_insn_cache *insns = attribution->program->insn_cache;
	u32 nr_bytes = 0, nr_insns = 0;

	for (u32 pc = start; pc < end; pc = sp_insn_cache__get_next_pc(insns, pc)) {
		u32 size = sp_insn_cache__get_size(insns, pc);

		nr_bytes += size;
		if (size)
			nr_insns++;
	}
	return attribution->profile->has_contexts ? nr_insns : nr_bytes;
}

static u32 findnew_slot(struct attribution *attribution, const struct sp_line_range *line, u32 copy)
{
	struct sp_inline_location at = get_inline_location(attribution, line->scope, &line->source);
	struct line_slot slot = {
		.inline_stack = at.inline_stack,
		.location = sp_profile__findnew_location(attribution->profile, at.line,
							 at.discriminator, 0),
		.copy = copy,
	};
	const struct line_slot *slots = attribution->slots.v;
	u32 id = sp_index__intern(&attribution->slot_index,
				  sp_hash3(slot.inline_stack, slot.location, slot.copy), known,
				  slots[known].inline_stack == slot.inline_stack &&
					  slots[known].location == slot.location &&
					  slots[known].copy == slot.copy);

	if (id < attribution->slots.nr)
		return id;
	if (attribution->profile->has_contexts)
		slot.function =
			sp_functions__find_name(&attribution->program->functions, line->start);
	*sp_vec__get_or_grow(&attribution->slots, id) = slot;
	return id;
}

/* This decodes every line range, so that threads can later measure parts of them without locks. */
static void build_line_weights(struct attribution *attribution)
{
	const struct sp_dwarf *dwarf = &attribution->program->dwarf;

	attribution->weights = sp_calloc_dense(dwarf->line_ranges.nr, sizeof(struct line_weight));
	for (size_t i = 0; i < dwarf->line_ranges.nr; i++) {
		const struct sp_line_range *line = &dwarf->line_ranges.v[i];
		struct line_weight *weight = &attribution->weights[i];
		struct sp_gcc_copy copy = { .multiplicity = 1 };

		if (attribution->gcc)
			copy = attribution->gcc->copies[i];
		weight->slot = findnew_slot(attribution, line, copy.id);
		weight->size = measure_insns(attribution, line->start, line->end);
		weight->factor = copy.multiplicity;
		if (attribution->packed)
			weight->factor = sp_discriminator__get_factor(line->source.discriminator);
	}
	sp_index__exit(&attribution->slot_index);
}

/* An instance that ran in a context gets all of its locations there, with a default count of 0. */
static void build_zero_sets(struct attribution *attribution)
{
	DECLARE_VEC(struct line_slot) slots = {};
	DECLARE_VEC(u32) locations = {};

	for (size_t id = 1; id < attribution->slots.nr; id++)
		sp_vec__push(&slots, attribution->slots.v[id]);
	sp_vec__sort_by(&slots, location);
	sp_vec__sort_by(&slots, inline_stack);
	attribution->zero_sets = sp_calloc(attribution->stacks.stacks.nr, sizeof(u32));
	for (size_t i = 0; i < slots.nr; i++) {
		u32 stack = slots.v[i].inline_stack;

		sp_vec__push(&locations, slots.v[i].location);
		if (i + 1 < slots.nr && slots.v[i + 1].inline_stack == stack)
			continue;
		attribution->zero_sets[stack] = sp_profile__findnew_zero_set(
			attribution->profile, locations.v, locations.nr);
		locations.nr = 0;
	}
	sp_vec__free(&slots);
	sp_vec__free(&locations);
}

/* Apply @count to the instructions in [@start, @end), whose first line range has index @first. */
static void count_insns(struct counter *counter, u32 first, u32 start, u32 end, u64 count)
{
	const struct attribution *attribution = counter->attribution;
	const struct sp_dwarf *dwarf = &attribution->program->dwarf;

	for (u32 i = first; i < dwarf->line_ranges.nr && dwarf->line_ranges.v[i].start < end; i++) {
		const struct sp_line_range *line = &dwarf->line_ranges.v[i];
		const struct line_weight *weight = &attribution->weights[i];
		struct line_count *line_count = &counter->line_counts[weight->slot];
		u32 size = weight->size;

		if (start > line->start || line->end > end)
			size = measure_insns(attribution, max(start, line->start),
					     min(end, line->end));
		if (!size)
			continue;
		if (!line_count->touched)
			sp_vec__push(&counter->touched_slots, weight->slot);
		line_count->touched = true;
		line_count->max_count =
			max(line_count->max_count, sp_sat_mul(count, weight->factor));
		sp_sat_add_to(&line_count->total, sp_sat_mul(count, size));
	}
}

/*
 * The tables of a large program exceed the CPU caches, and each lookup depends on the previous
 * one. Prefetch each level of the chain at a different distance ahead of @entry.
 */
static __always_inline void prefetch_ranges(const struct counter *counter,
					    const struct sp_entry *entry)
{
	const struct attribution *attribution = counter->attribution;
	const struct range_info *infos = attribution->range_infos;
	u32 far = sp_context_key__range(entry[SP_GROUP_LOOKAHEAD].key);
	u32 middle = sp_context_key__range(entry[SP_GROUP_LOOKAHEAD / 2].key);
	u32 near = sp_context_key__range(entry[SP_GROUP_LOOKAHEAD / 4].key);

	__builtin_prefetch(&infos[far]);
	__builtin_prefetch(&attribution->counts->ranges.v[far]);
	for (u32 i = infos[middle].start; i < infos[middle].end; i += 2) {
		__builtin_prefetch(&attribution->program->dwarf.line_ranges.v[i]);
		__builtin_prefetch(&attribution->weights[i]);
	}
	for (u32 i = infos[near].start; i < infos[near].end; i++) {
		__builtin_prefetch(&counter->line_counts[attribution->weights[i].slot]);
		__builtin_prefetch(&attribution->slots.v[attribution->weights[i].slot]);
	}
}

/* Split the overlapping ranges of @group into disjoint intervals, and count each interval. */
static void count_ranges(struct counter *counter, const struct sp_context_group *group)
{
	const struct attribution *attribution = counter->attribution;
	__int128 count = 0;

	counter->boundaries.nr = 0;
	sp_context_group__for_each(entry, group) {
		u32 id = sp_context_key__range(entry->key);
		const struct sp_branch_range *range = &attribution->counts->ranges.v[id];
		const struct range_info *info = &attribution->range_infos[id];

		prefetch_ranges(counter, entry);
		if (!(range->flags & SP_RANGE_VALID))
			continue;
		sp_vec__push(&counter->boundaries, {
							   .pc = range->start,
							   .line_range = info->start,
							   .delta = entry->value,
						   });
		sp_vec__push(&counter->boundaries, {
							   .pc = range->from + 1,
							   .line_range = info->end,
							   .delta = -(__int128)entry->value,
						   });
	}
	sp_vec__sort_by(&counter->boundaries, pc);
	sp_vec__for_each(boundary, &counter->boundaries) {
		if (count > 0 && boundary[-1].pc < boundary->pc)
			count_insns(counter, boundary[-1].line_range, boundary[-1].pc, boundary->pc,
				    count > UINT64_MAX ? UINT64_MAX : (u64)count);
		count += boundary->delta;
	}
}

/* Give every location of each executed function a count of at least 0. */
static void count_zeros(struct counter *counter)
{
	const struct sp_program *program = counter->attribution->program;
	bool *executed = sp_find_executed_functions(program, counter->attribution->counts);

	sp_vec__for_each(function, &program->functions) {
		if (executed[function->name])
			count_insns(counter,
				    sp_dwarf__first_line_range(&program->dwarf, function->start),
				    function->start, function->end, 0);
	}
	free(executed);
}

/* Move the counts of the current context from the slots to the profile. */
static void flush_slots(struct counter *counter)
{
	const struct attribution *attribution = counter->attribution;
	struct sp_profile *profile = counter->resolver->profile;

	sp_vec__for_each(id, &counter->touched_slots) {
		const struct line_slot *slot = &attribution->slots.v[*id];
		struct line_count *line_count = &counter->line_counts[*id];
		u32 node = sp_context_resolver__get_node(counter->resolver, slot->inline_stack,
							 slot->function);

		sp_profile__add_count(profile, node, slot->location, line_count->max_count);
		sp_sat_add_to(&profile->nodes.v[node].total_samples, line_count->total);
		if (attribution->zero_sets)
			sp_profile__add_zero_set(profile, node,
						 attribution->zero_sets[slot->inline_stack]);
		*line_count = (struct line_count){};
	}
	counter->touched_slots.nr = 0;
}

/* The callee's head samples go to the same node as the counts of its instructions. */
static void count_call(struct sp_context_resolver *resolver, u32 range_id, u64 count)
{
	const struct attribution *attribution = get_attribution(resolver->inline_stacks);
	const struct sp_branch_range *range = &attribution->counts->ranges.v[range_id];
	const struct range_info *info = &attribution->range_infos[range_id];
	struct sp_profile *profile = resolver->profile;
	bool pushes_frame = profile->has_contexts && (range->flags & SP_BRANCH_CALL) &&
			    range->from != SP_PC_OUTSIDE;
	u32 node = sp_context_resolver__resolve(resolver, pushes_frame ? range->from : SP_PC_NONE,
						info->callee, info->function);
	u32 name = sp_profile__get_name(profile, node);
	const struct line_slot *slot;

	sp_sat_add_to(&profile->nodes.v[node].head_samples, count);
	if (!info->from)
		return;
	slot = &attribution->slots.v[attribution->weights[info->from - 1].slot];
	node = sp_context_resolver__get_node(resolver, slot->inline_stack, slot->function);
	sp_profile__add_count(profile, node, slot->location, 0);
	sp_profile__add_count(profile, node,
			      sp_profile__findnew_callsite(profile, slot->location, name), count);
}

static void count_groups(struct sp_context_resolver *resolver, struct sp_context_iter *iter)
{
	const struct attribution *attribution = get_attribution(resolver->inline_stacks);
	struct counter counter = {
		.attribution = attribution,
		.resolver = resolver,
		.line_counts = sp_calloc_table(attribution->slots.nr, sizeof(struct line_count)),
	};
	struct sp_context_group group;

	while (sp_context_iter__next(iter, &group)) {
		sp_context_resolver__enter(resolver, &group);
		if (!resolver->profile->has_contexts)
			count_zeros(&counter);
		count_ranges(&counter, &group);
		flush_slots(&counter);
		sp_context_group__for_each(entry, &group) {
			u32 id = sp_context_key__range(entry->key);

			if (attribution->range_infos[id].callee)
				count_call(resolver, id, entry->value);
		}
	}
	if (attribution->gcc) {
		sp_gcc_scopes__count_statements(attribution->gcc, attribution->counts, resolver,
						attribution->scope_stacks);
		sp_gcc_scopes__count_outlined(attribution->gcc, attribution->counts, resolver,
					      attribution->scope_stacks);
	}
	sp_vec__free(&counter.touched_slots);
	sp_vec__free(&counter.boundaries);
	free(counter.line_counts);
}

/*
 * No branch enters an inlinee, so estimate its call count from its body, innermost first.
 *
 * The call and the other instructions of its line are one execution of that line. With
 * @complete_line_contexts the line gets the maximum of the two counts; llvm-profgen sums them.
 */
static void estimate_inlined_calls(struct sp_profile *profile, bool complete_line_contexts)
{
	for (u32 id = profile->nodes.nr; --id;) {
		const struct sp_node *node = sp_profile__get_node(profile, id);
		u64 count, line_count;
		u32 line;

		if (!(node->flags & SP_NODE_SAMPLED) || !node->parent || node->head_samples)
			continue;
		count = sp_profile__estimate_entry_count(profile, id);
		line = sp_profile__findnew_callsite(profile, node->location, 0);
		line_count = sp_profile__findnew_record(profile, node->parent, line)->count;
		sp_profile__add_call(profile, node->parent, node->location, count);
		if (!complete_line_contexts)
			continue;
		sp_profile__findnew_record(profile, node->parent, line)->count =
			max(line_count, count);
		/* If the inlinee is merged into its base profile, this is its entry count there. */
		if (node->flags & SP_NODE_WAS_INLINED)
			sp_profile__get_node(profile, id)->head_samples = count;
	}
}

void sp_attribute_by_line(struct sp_profile *profile, struct sp_program *program,
			  struct sp_context_groups *groups, const struct sp_gen_config *config)
{
	struct attribution attribution = {
		.profile = profile,
		.program = program,
		.counts = groups->counts,
		.gcc = config->gcc,
		.packed = !config->gcc && !profile->flow_sensitive,
	};

	sp_inline_stacks__init(&attribution.stacks, profile, program, groups->counts, config);
	attribution.stacks.locate = locate_call;
	build_scope_stacks(&attribution);
	build_line_weights(&attribution);
	build_range_infos(&attribution);
	if (profile->has_contexts && config->policy->complete_line_contexts)
		build_zero_sets(&attribution);
	sp_attribute_in_shards(&attribution.stacks, groups, count_groups);
	if (profile->has_contexts)
		estimate_inlined_calls(profile, config->policy->complete_line_contexts);

	sp_inline_stacks__exit(&attribution.stacks);
	sp_vec__free(&attribution.slots);
	free(attribution.scope_stacks);
	free(attribution.zero_sets);
	free(attribution.weights);
	free(attribution.range_infos);
}
