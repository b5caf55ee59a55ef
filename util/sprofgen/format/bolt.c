// SPDX-License-Identifier: GPL-2.0
/*
 * BOLT needs two things that the branch ranges do not contain. It treats PLT entries as functions,
 * so calls are routed through them again. And it counts the edge from a call to the next block from
 * the ranges that start with a return, which are written as "r" lines.
 */
#include "util/sprofgen/format/bolt.h"

#include "util/sprofgen/binary/plt.h"

/* Weights by sp_pack_u32_pair(from, to). */
struct branches {
	struct sp_map taken, mispredicted;
};

struct writer {
	struct sp_output *output;
	const struct sp_target *target;
	struct sp_insn_cache *insn_cache;
	struct branches branches;
	struct sp_map ranges;   /* by sp_pack_u32_pair(start, end) */
	struct sp_map incoming, returns; /* by target pc; @returns only from other functions */
	struct sp_map plt_calls;	 /* by pc */
};

static u64 scale_by_ratio(u64 weight, u64 numerator, u64 denominator)
{
	return numerator ? sp_scale_count(weight, min(numerator, denominator), denominator) : 0;
}

static void write_address(const struct writer *writer, u32 pc)
{
	struct sp_buffer *buffer = &writer->output->buffer;

	sp_buffer__append_str(buffer, pc == SP_PC_OUTSIDE ? " X:0" : " ");
	if (pc != SP_PC_OUTSIDE)
		sp_buffer__append_hex(buffer, writer->target->image->base + pc);
}

/* BOLT's counts are signed. */
static u64 weight_to_count(const struct writer *writer, u64 weight)
{
	return min_t(u64, sp_counts__weight_to_samples(&writer->target->counts, weight), INT64_MAX);
}

/* @addresses is one pc or a pair of them. Only branches have @mispredicted. */
static void write_line(const struct writer *writer, char kind, u64 addresses, u64 count,
		       u64 mispredicted)
{
	struct sp_buffer *buffer = &writer->output->buffer;

	if (!count)
		return;
	sp_vec__push(buffer, kind);
	if (sp_u32_pair__first(addresses))
		write_address(writer, sp_u32_pair__first(addresses));
	write_address(writer, sp_u32_pair__second(addresses));
	sp_vec__push(buffer, ' ');
	sp_buffer__append_decimal(buffer, count);
	if (kind == 'B') {
		sp_vec__push(buffer, ' ');
		sp_buffer__append_decimal(buffer, mispredicted);
	}
	sp_vec__push(buffer, '\n');
	sp_output__write_if_full(writer->output);
}

static void add_branch(struct branches *branches, u32 from, u32 to, u64 taken, u64 mispredicted)
{
	sp_sat_add_to(sp_map__findnew(&branches->taken, sp_pack_u32_pair(from, to)), taken);
	if (mispredicted)
		sp_sat_add_to(sp_map__findnew(&branches->mispredicted, sp_pack_u32_pair(from, to)),
			      mispredicted);
}

/*
 * In a stripped binary, adjacent functions without unwind tables appear as one. A direct call to
 * the middle of that range shows that it has several.
 */
static bool is_return_within_function(struct sp_insn_cache *insn_cache, u32 from, u32 to)
{
	u32 call, callee;

	if (min(from, to) == SP_PC_OUTSIDE || !sp_insn_cache__in_one_function(insn_cache, from, to))
		return false;
	call = sp_insn_cache__find_call_before(insn_cache, to);
	if (sp_insn_cache__get_kind(insn_cache, call) != SP_INSN_CALL)
		return true;
	callee = sp_insn_cache__get_target(insn_cache, call);
	return !sp_insn_cache__get_size(insn_cache, callee) ||
	       sp_insn_cache__starts_function(insn_cache, callee);
}

static void add_range(struct writer *writer, const struct sp_plt *plt,
		      const struct sp_branch_range *range)
{
	struct sp_insn_cache *insn_cache = writer->insn_cache;
	u32 to = range->to;

	if (to == SP_PC_OUTSIDE &&
	    sp_insn_kind__is_direct(sp_insn_cache__get_kind(insn_cache, range->from)) &&
	    sp_plt__find(plt, sp_insn_cache__get_target(insn_cache, range->from)).jump) {
		to = sp_insn_cache__get_target(insn_cache, range->from);
		sp_sat_add_to(sp_map__findnew(&writer->plt_calls, to), range->weight);
	}
	add_branch(&writer->branches, range->from, to, range->weight, range->mispredicted);
	sp_sat_add_to(sp_map__findnew(&writer->incoming, to), range->weight);
	if ((range->flags & SP_BRANCH_RETURN) &&
	    !is_return_within_function(insn_cache, range->from, to))
		sp_sat_add_to(sp_map__findnew(&writer->returns, to), range->weight);
	if (range->flags & SP_RANGE_VALID)
		sp_sat_add_to(sp_map__findnew(&writer->ranges,
					      sp_pack_u32_pair(range->start, range->from)),
			      range->weight);
}

/*
 * Changes the source of up to @max_weight of the branches from outside the binary to @to into
 * @jump. Returns the weight that it moved.
 */
static u64 redirect_branches(struct branches *branches, u32 jump, u32 to, u64 max_weight)
{
	u64 key = sp_pack_u32_pair(SP_PC_OUTSIDE, to), total = sp_map__get(&branches->taken, key);
	u64 taken = min(max_weight, total), mispredicted;

	if (!taken)
		return 0;
	mispredicted = scale_by_ratio(sp_map__get(&branches->mispredicted, key), taken, total);
	*sp_map__findnew(&branches->taken, key) -= taken;
	*sp_map__findnew(&branches->mispredicted, key) -= mispredicted;
	add_branch(branches, jump, to, taken, mispredicted);
	return taken;
}

static void add_plt_jumps(struct writer *writer, const struct sp_plt *plt)
{
	struct sp_entries calls = sp_map__get_sorted(&writer->plt_calls);
	DECLARE_VEC(struct { u32 pc; }) entered_functions = {};

	sp_map__for_each(branch, &writer->branches.taken) {
		if (sp_u32_pair__first(branch->key) == SP_PC_OUTSIDE &&
		    sp_insn_cache__starts_function(writer->insn_cache,
						   sp_u32_pair__second(branch->key)))
			sp_vec__push(&entered_functions, { sp_u32_pair__second(branch->key) });
	}
	sp_vec__sort_by(&entered_functions, pc);
	sp_vec__for_each(call, &calls) {
		struct sp_plt_entry entry = sp_plt__find(plt, call->key);
		u64 remaining = call->value;

		if (!entry.is_ifunc)
			remaining -= redirect_branches(&writer->branches, entry.jump,
						       entry.function, remaining);
		for (size_t i = 0; entry.is_ifunc && i < entered_functions.nr; i++) {
			if (sp_plt__may_resolve_to(plt, &entry, entered_functions.v[i].pc))
				remaining -= redirect_branches(&writer->branches, entry.jump,
							       entered_functions.v[i].pc,
							       remaining);
		}
		add_branch(&writer->branches, entry.jump, SP_PC_OUTSIDE, remaining, 0);
	}
	sp_vec__free(&entered_functions);
	sp_vec__free(&calls);
}

static void write_branches(const struct writer *writer)
{
	struct sp_entries branches = sp_map__get_sorted(&writer->branches.taken);

	sp_vec__for_each(branch, &branches)
		write_line(writer, 'B', branch->key, weight_to_count(writer, branch->value),
			   weight_to_count(writer, sp_map__get(&writer->branches.mispredicted,
							       branch->key)));
	sp_vec__free(&branches);
}

static void write_ranges(const struct writer *writer)
{
	struct sp_entries ranges = sp_map__get_sorted(&writer->ranges);

	sp_vec__for_each(range, &ranges) {
		u64 count = weight_to_count(writer, range->value);
		u64 returned = scale_by_ratio(
			count, sp_map__get(&writer->returns, sp_u32_pair__first(range->key)),
			sp_map__get(&writer->incoming, sp_u32_pair__first(range->key)));

		write_line(writer, 'F', range->key, count - returned, 0);
		write_line(writer, 'r', range->key, returned, 0);
	}
	sp_vec__free(&ranges);
}

void sp_write_bolt_branches(struct sp_output *output, struct sp_target *target)
{
	struct writer writer = { .output = output,
				 .target = target,
				 .insn_cache = sp_target__get_insn_cache(target) };
	struct sp_plt plt;

	sp_plt__init(&plt, writer.insn_cache);
	sp_vec__for_each(range, &target->counts.ranges) {
		if (range->weight)
			add_range(&writer, &plt, range);
	}
	add_plt_jumps(&writer, &plt);
	write_branches(&writer);
	write_ranges(&writer);

	sp_plt__exit(&plt);
	sp_map__exit(&writer.branches.taken);
	sp_map__exit(&writer.branches.mispredicted);
	sp_map__exit(&writer.ranges);
	sp_map__exit(&writer.incoming);
	sp_map__exit(&writer.returns);
	sp_map__exit(&writer.plt_calls);
}

/* BOLT divides samples of cycles and instructions by the length of their block. */
static void write_events(struct sp_buffer *buffer, const struct sp_string_pool *events)
{
	u32 *ids = sp_string_pool__get_sorted_ids(events);

	for (const u32 *id = ids; *id; id++) {
		sp_buffer__append_str(buffer, "E ");
		for (const char *c = sp_string_pool__get(events, *id); *c; c++)
			sp_vec__push(buffer, (u8)*c > ' ' ? *c : '_');
		sp_vec__push(buffer, '\n');
	}
	free(ids);
}

void sp_write_bolt_samples(struct sp_output *output, const struct sp_target *target,
			   const struct sp_string_pool *events)
{
	const struct writer writer = { .output = output, .target = target };
	struct sp_entries ip_counts = sp_map__get_sorted(&target->counts.ip_counts);

	write_events(&output->buffer, events);
	sp_vec__for_each(entry, &ip_counts) {
		if (entry->key != SP_PC_OUTSIDE)
			write_line(&writer, 'S', entry->key, weight_to_count(&writer, entry->value),
				   0);
	}
	sp_vec__free(&ip_counts);
}
