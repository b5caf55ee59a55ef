// SPDX-License-Identifier: GPL-2.0
/* Encodes the body of an aggregate. Each encode_X() returns a buffer that the caller frees. */
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/aggregate-tags.h"

static void write_byte_string(struct sp_buffer *out, const void *data, size_t size)
{
	sp_buffer__append_uleb128(out, size);
	sp_buffer__append(out, data, size);
}

static void write_numbers(struct sp_buffer *out, const u64 *numbers, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		sp_buffer__append_uleb128(out, numbers[i]);
}

/* Writes and frees the @nr buffers in @columns. */
static void write_columns(struct sp_buffer *out, struct sp_buffer *columns, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		write_byte_string(out, columns[i].v, columns[i].nr);
		sp_vec__free(&columns[i]);
	}
}

/* Writes and frees @content. An empty section is omitted. */
static void write_section(struct sp_buffer *out, enum sp_tag tag, struct sp_buffer content)
{
	if (content.nr) {
		sp_buffer__append_uleb128(out, tag);
		write_columns(out, &content, 1);
	}
}

static u64 encode_relative_pc(u32 pc, u32 from)
{
	if (pc < SP_PC_FIRST)
		return pc;
	return 2 + (pc >= from ? 2ULL * (pc - from) : 2ULL * (from - pc) - 1);
}

static u64 update_gcd(u64 divisor, u64 value)
{
	return divisor == 1 || value == divisor ? divisor : sp_gcd(value, divisor);
}

static struct sp_buffer encode_ranges(const struct sp_sorted_counts *counts)
{
	struct sp_buffer out = {}, columns[SP_RANGE_COLUMNS] = {};
	const struct sp_branch_range *ranges = counts->ranges.v;
	u64 *residuals, divisor = 0;

	if (counts->ranges.nr < 2)
		return out;
	residuals = sp_new_array(residuals, counts->ranges.nr);
	sp_vec__for_each(entry, &counts->context_counts)
		sp_sat_add_to(&residuals[sp_context_key__range(entry->key)], entry->value);
	for (size_t i = 1; i < counts->ranges.nr; i++) {
		residuals[i] = ranges[i].weight - min(residuals[i], ranges[i].weight);
		divisor = update_gcd(update_gcd(divisor, residuals[i]), ranges[i].mispredicted);
	}
	divisor = divisor ?: 1;
	for (size_t i = 1; i < counts->ranges.nr; i++) {
		sp_buffer__append_uleb128(&columns[SP_COL_FROM],
					  ranges[i].from - ranges[i - 1].from);
		sp_buffer__append_uleb128(&columns[SP_COL_TO],
					  encode_relative_pc(ranges[i].to, ranges[i].from));
		sp_buffer__append_uleb128(&columns[SP_COL_START],
					  encode_relative_pc(ranges[i].start, ranges[i].from));
		sp_buffer__append_uleb128(&columns[SP_COL_FLAGS], ranges[i].flags);
		sp_buffer__append_uleb128(&columns[SP_COL_RESIDUAL], residuals[i] / divisor);
		sp_buffer__append_uleb128(&columns[SP_COL_MISPREDICTED],
					  ranges[i].mispredicted / divisor);
	}
	sp_buffer__append_uleb128(&out, divisor);
	write_columns(&out, columns, SP_RANGE_COLUMNS);
	free(residuals);
	return out;
}

static struct sp_buffer encode_contexts(const struct sp_sorted_counts *counts)
{
	struct sp_buffer out = {}, columns[SP_CONTEXT_COLUMNS] = {};
	const struct sp_context *contexts = counts->contexts.v;

	if (counts->contexts.nr < 2)
		return out;
	for (size_t i = 1; i < counts->contexts.nr; i++) {
		u32 pop_count = 0, sibling_call = 0;

		for (u32 id = i - 1; id != contexts[i].parent; id = contexts[id].parent) {
			sibling_call = contexts[id].call;
			pop_count++;
		}
		sp_buffer__append_uleb128(&columns[SP_COL_POP_COUNT], pop_count);
		sp_buffer__append_uleb128(&columns[SP_COL_CALL], contexts[i].call - sibling_call);
	}
	write_columns(&out, columns, SP_CONTEXT_COLUMNS);
	return out;
}

static struct sp_buffer encode_entries(const struct sp_entries *entries)
{
	struct sp_buffer out = {}, columns[SP_ENTRY_COLUMNS] = {};
	u32 context = 0;
	u64 divisor = 0;

	if (!entries->nr)
		return out;
	sp_vec__for_each(entry, entries)
		divisor = update_gcd(divisor, entry->value);
	for (size_t first = 0, i = 0; first < entries->nr; first = i) {
		u32 item = 0;

		sp_buffer__append_uleb128(&columns[SP_COL_CONTEXT],
					  sp_context_key__context(entries->v[i].key) - context);
		context = sp_context_key__context(entries->v[i].key);
		for (; i < entries->nr && sp_context_key__context(entries->v[i].key) == context;
		     i++) {
			sp_buffer__append_uleb128(&columns[SP_COL_ITEM],
						  sp_u32_pair__second(entries->v[i].key) - item);
			sp_buffer__append_uleb128(&columns[SP_COL_VALUE],
						  entries->v[i].value / divisor);
			item = sp_u32_pair__second(entries->v[i].key);
		}
		sp_buffer__append_uleb128(&columns[SP_COL_LENGTH], i - first);
	}
	sp_buffer__append_uleb128(&out, divisor);
	write_columns(&out, columns, SP_ENTRY_COLUMNS);
	return out;
}

static struct sp_buffer encode_identity(const struct sp_aggregate_binary *binary)
{
	struct sp_buffer out = {};

	write_byte_string(&out, binary->name, strlen(binary->name));
	write_byte_string(&out, binary->build_id.data, binary->build_id.size);
	write_byte_string(&out, binary->code_hash.data, binary->code_hash.size);
	sp_buffer__append_uleb128(&out, (binary->is_executable ? SP_BINARY_EXECUTABLE : 0) |
						(binary->unverified ? SP_BINARY_UNVERIFIED : 0));
	return out;
}

static struct sp_buffer encode_totals(const struct sp_aggregate_binary *binary)
{
	const struct sp_sorted_counts *counts = &binary->counts;
	const u64 totals[] = {
		counts->has_contexts ? SP_TOTALS_CONTEXTS : 0,
		counts->samples,
		counts->weight,
		counts->period_gcd,
		counts->nr_miss_samples,
		binary->nr_ip_samples,
		binary->nr_uncounted,
		binary->nr_branches,
		binary->nr_mid_insn_addrs,
	};
	struct sp_buffer out = {};

	write_numbers(&out, totals, ARRAY_SIZE(totals));
	return out;
}

static struct sp_buffer encode_binary(const struct sp_aggregate_binary *binary)
{
	struct sp_buffer out = {};

	write_section(&out, SP_TAG_IDENTITY, encode_identity(binary));
	write_section(&out, SP_TAG_TOTALS, encode_totals(binary));
	write_section(&out, SP_TAG_RANGES, encode_ranges(&binary->counts));
	write_section(&out, SP_TAG_CONTEXTS, encode_contexts(&binary->counts));
	write_section(&out, SP_TAG_CONTEXT_COUNTS, encode_entries(&binary->counts.context_counts));
	write_section(&out, SP_TAG_IP_COUNTS, encode_entries(&binary->counts.ip_counts));
	write_section(&out, SP_TAG_BRANCH_MISS_COUNTS,
		      encode_entries(&binary->counts.branch_miss_counts));
	write_section(&out, SP_TAG_FIRST_TIMES, encode_entries(&binary->counts.first_times));
	return out;
}

static struct sp_buffer encode_events(const struct sp_string_pool *events)
{
	u32 *ids = sp_string_pool__get_sorted_ids(events);
	struct sp_buffer out = {};

	sp_buffer__append_uleb128(&out, sp_string_pool__id_limit(events) - 1);
	for (const u32 *id = ids; *id; id++)
		write_byte_string(&out, sp_string_pool__get(events, *id),
				  strlen(sp_string_pool__get(events, *id)));
	free(ids);
	return out;
}

/* Omits trailing zeros, so that a new counter changes only the files in which it is nonzero. */
static void write_counters(struct sp_buffer *out, const u64 *counters, size_t nr)
{
	while (nr && !counters[nr - 1])
		nr--;
	sp_buffer__append_uleb128(out, nr);
	write_numbers(out, counters, nr);
}

static int cmp_dispositions(const void *left, const void *right, void *arg)
{
	const struct sp_disposition *dispositions = arg;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;

	for (; a && b && a != b; a = dispositions[a].parent, b = dispositions[b].parent) {
		int order = sp_cmp(
			sp_pack_u32_pair(dispositions[a].target, dispositions[a].drop_reason),
			sp_pack_u32_pair(dispositions[b].target, dispositions[b].drop_reason));

		if (order)
			return order;
	}
	return sp_cmp(!!a, !!b);
}

static struct sp_buffer encode_sample_stats(const struct sp_sample_stats *stats)
{
	const struct sp_disposition *dispositions = stats->dispositions.v;
	DECLARE_VEC(u32) order = {};
	struct sp_buffer out = {};

	write_counters(&out, stats->dropped, SP_DROP__NR);
	write_counters(&out, stats->repairs, SP_REPAIR__NR);
	write_numbers(&out, (u64[]){ stats->lost, stats->skipped_records }, 2);
	sp_vec__for_each(disposition, &stats->dispositions) {
		if (disposition->samples)
			sp_vec__push(&order, disposition - dispositions);
	}
	sp_vec__sort(&order, cmp_dispositions, dispositions);
	sp_buffer__append_uleb128(&out, order.nr);
	sp_vec__for_each(id, &order) {
		sp_buffer__append_uleb128(&out, dispositions[*id].samples);
		for (u32 i = *id; i; i = dispositions[i].parent)
			write_numbers(&out,
				      (u64[]){ dispositions[i].target + 1,
					       dispositions[i].drop_reason },
				      2);
		sp_buffer__append_uleb128(&out, 0);
	}
	sp_vec__free(&order);
	return out;
}

void sp_aggregate__encode(const struct sp_aggregate *aggregate, struct sp_buffer *body)
{
	struct sp_buffer mode = {};

	sp_buffer__append_uleb128(&mode, aggregate->profgen_compat ? SP_MODE_PROFGEN_COMPAT : 0);
	write_section(body, SP_TAG_MODE, mode);
	write_section(body, SP_TAG_EVENTS, encode_events(&aggregate->events));
	sp_vec__for_each(binary, &aggregate->binaries)
		write_section(body, SP_TAG_BINARY, encode_binary(binary));
	write_section(body, SP_TAG_SAMPLE_STATS, encode_sample_stats(&aggregate->stats));
}
