// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes the body of an aggregate, which is untrusted input. The result satisfies every invariant
 * of struct sp_sorted_counts. The caller must still check that its pcs fit the binary.
 */
#include <errno.h>
#include <limits.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/format/aggregate-tags.h"

#define MAX_BINARIES (1 << 20)
#define MAX_EVENTS (1 << 16)

struct decoder {
	struct sp_aggregate *aggregate;
	struct sp_aggregate_binary *binary;
	const char *invalid_section;  /* the innermost section with invalid data */
	bool is_newer_version;   /* a required tag or a flag is unknown */
};

struct section {
	enum sp_tag tag;
	const char *name;
	void (*read)(struct decoder *decoder, struct sp_cursor *in);
	bool required, repeatable;
};

/* Fails @in unless @condition holds. Returns whether @in is still valid. */
static bool expect(struct sp_cursor *in, bool condition)
{
	if (!condition)
		sp_cursor__fail(in);
	return !in->failed;
}

static struct sp_cursor read_byte_string(struct sp_cursor *in)
{
	u64 size = sp_cursor__read_uleb128(in);
	const u8 *data = sp_cursor__read_bytes(in, size);

	return sp_cursor__from_bytes((struct sp_bytes){ data, data ? size : 0 });
}

static void read_sections(struct decoder *decoder, struct sp_cursor *in,
			  const struct section *sections)
{
	u64 seen_mask = 0, last = 0;

	while (sp_cursor__remaining(in)) {
		const struct section *section = sections;
		u64 tag = sp_cursor__read_uleb128(in);
		struct sp_cursor content = read_byte_string(in);

		while (section->tag && section->tag != tag)
			section++;
		if (!expect(in, tag && tag >= last))
			return;
		if (section->tag) {
			if (expect(&content, tag > last || section->repeatable))
				section->read(decoder, &content);
			if (!expect(in, !content.failed))
				decoder->invalid_section = decoder->invalid_section ?:
										      section->name;
			seen_mask |= 1ULL << (section - sections);
		} else if (!expect(in, tag & 1)) {
			decoder->is_newer_version = true;
		}
		last = tag;
	}
	for (const struct section *section = sections; section->tag; section++)
		expect(in, !section->required || (seen_mask >> (section - sections) & 1));
}

/* An unknown flag would change the meaning of the counts, so it fails @in. */
static u64 read_flags(struct decoder *decoder, struct sp_cursor *in, u64 known_flags)
{
	u64 flags = sp_cursor__read_uleb128(in);

	if (flags & ~known_flags)
		decoder->is_newer_version = true;
	expect(in, !decoder->is_newer_version);
	return flags;
}

/* Reads a string of at most PATH_MAX bytes. The caller frees it. */
static char *read_string(struct sp_cursor *in)
{
	struct sp_cursor text = read_byte_string(in);

	if (!expect(in, text.end <= PATH_MAX && !(text.end && memchr(text.data, 0, text.end))))
		return sp_strdup("");
	return sp_asprintf("%.*s", (int)text.end, (const char *)text.data);
}

static void read_build_id(struct sp_cursor *in, struct sp_build_id *id)
{
	struct sp_cursor bytes = read_byte_string(in);

	if (expect(in, bytes.end <= SP_BUILD_ID_SIZE) && bytes.end)
		sp_build_id__init(id, bytes.data, bytes.end);
}

static void open_columns(struct sp_cursor *in, struct sp_cursor *columns, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		columns[i] = read_byte_string(in);
}

static void close_columns(struct sp_cursor *in, const struct sp_cursor *columns, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		expect(in, !columns[i].failed && !sp_cursor__remaining(&columns[i]));
}

static u64 read_scaled_value(struct sp_cursor *column, u64 divisor)
{
	u64 value;

	expect(column, !__builtin_mul_overflow(sp_cursor__read_uleb128(column), divisor, &value));
	return value;
}

static bool is_pc(u64 pc)
{
	return pc >= SP_PC_FIRST && pc < SP_CALL_NAMED;
}

static bool is_pc_or_outside(u64 pc)
{
	return is_pc(pc) || pc == SP_PC_OUTSIDE;
}

static u32 read_relative_pc(struct sp_cursor *column, u32 from)
{
	u64 code = sp_cursor__read_uleb128(column), pc;

	if (code < 2)
		return code;
	pc = code & 1 ? from - code / 2 : from + code / 2 - 1;
	return expect(column, is_pc(pc)) ? pc : SP_PC_NONE;
}

static void read_identity(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_aggregate_binary *binary = decoder->binary;
	u64 flags;

	binary->name = read_string(in);
	read_build_id(in, &binary->build_id);
	read_build_id(in, &binary->code_hash);
	flags = read_flags(decoder, in, SP_BINARY_EXECUTABLE | SP_BINARY_UNVERIFIED);
	binary->is_executable = flags & SP_BINARY_EXECUTABLE;
	binary->unverified = flags & SP_BINARY_UNVERIFIED;
	expect(in, !binary->build_id.size || !binary->code_hash.size);
}

static void read_totals(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_aggregate_binary *binary = decoder->binary;
	struct sp_sorted_counts *counts = &binary->counts;

	counts->has_contexts = read_flags(decoder, in, SP_TOTALS_CONTEXTS);
	counts->samples = sp_cursor__read_uleb128(in);
	counts->weight = sp_cursor__read_uleb128(in);
	counts->period_gcd = sp_cursor__read_uleb128(in);
	counts->nr_miss_samples = sp_cursor__read_uleb128(in);
	binary->nr_ip_samples = sp_cursor__read_uleb128(in);
	binary->nr_uncounted = sp_cursor__read_uleb128(in);
	binary->nr_branches = sp_cursor__read_uleb128(in);
	binary->nr_mid_insn_addrs = sp_cursor__read_uleb128(in);
	if (counts->samples)
		expect(in, counts->period_gcd && sp_sat_mul(counts->samples, counts->period_gcd) <=
							 counts->weight);
	else
		expect(in, !counts->period_gcd && !counts->weight);
}

static void read_ranges(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;
	struct sp_cursor columns[SP_RANGE_COLUMNS];
	u64 divisor = sp_cursor__read_uleb128(in);
	struct sp_branch_range last = {};

	open_columns(in, columns, SP_RANGE_COLUMNS);
	sp_vec__push(&counts->ranges, last);
	while (expect(in, divisor && counts->samples) &&
	       sp_cursor__remaining(&columns[SP_COL_FROM])) {
		u64 from = (u64)last.from + sp_cursor__read_uleb128_u32(&columns[SP_COL_FROM]);
		struct sp_branch_range range = {
			.from = from,
			.to = read_relative_pc(&columns[SP_COL_TO], from),
			.start = read_relative_pc(&columns[SP_COL_START], from),
			.flags = sp_cursor__read_uleb128_u32(&columns[SP_COL_FLAGS]),
			.weight = read_scaled_value(&columns[SP_COL_RESIDUAL], divisor),
			.mispredicted = read_scaled_value(&columns[SP_COL_MISPREDICTED], divisor),
		};

		expect(in, is_pc_or_outside(from) && range.to != SP_PC_NONE);
		expect(in, from > last.from || sp_pack_u32_pair(range.to, range.start) >
						       sp_pack_u32_pair(last.to, last.start));
		sp_vec__push(&counts->ranges, range);
		last = range;
	}
	close_columns(in, columns, SP_RANGE_COLUMNS);
}

static void read_contexts(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;
	struct sp_cursor columns[SP_CONTEXT_COLUMNS];
	u32 depth = 0;

	open_columns(in, columns, SP_CONTEXT_COLUMNS);
	sp_vec__get_or_grow(&counts->contexts, 0);
	while (expect(in, counts->has_contexts) &&
	       sp_cursor__remaining(&columns[SP_COL_POP_COUNT])) {
		u32 pop_count = sp_cursor__read_uleb128_u32(&columns[SP_COL_POP_COUNT]);
		u32 parent = counts->contexts.nr - 1, sibling_call = 0;
		u64 call_delta = sp_cursor__read_uleb128_u32(&columns[SP_COL_CALL]);

		if (!expect(in, pop_count <= depth && depth - pop_count < SP_MAX_STACK))
			break;
		for (depth = depth - pop_count + 1; pop_count; pop_count--) {
			sibling_call = counts->contexts.v[parent].call;
			parent = counts->contexts.v[parent].parent;
		}
		expect(in, call_delta && is_pc(sibling_call + call_delta));
		sp_vec__push(&counts->contexts,
			     { .parent = parent, .call = sibling_call + call_delta });
	}
	close_columns(in, columns, SP_CONTEXT_COLUMNS);
}

/* Reads a table of context keys and values. The caller validates the range or pc of each key. */
static void read_entries(struct sp_entries *entries, struct sp_cursor *in, size_t nr_contexts)
{
	struct sp_cursor columns[SP_ENTRY_COLUMNS];
	u64 divisor = sp_cursor__read_uleb128(in), context = 0, last = 0;

	open_columns(in, columns, SP_ENTRY_COLUMNS);
	while (!in->failed && sp_cursor__remaining(&columns[SP_COL_CONTEXT])) {
		u64 length = sp_cursor__read_uleb128(&columns[SP_COL_LENGTH]), item = 0;

		context += sp_cursor__read_uleb128_u32(&columns[SP_COL_CONTEXT]);
		for (expect(in, length && context < (nr_contexts ?: 1)); length && !in->failed;
		     length--) {
			u64 value = read_scaled_value(&columns[SP_COL_VALUE], divisor);

			item += sp_cursor__read_uleb128_u32(&columns[SP_COL_ITEM]);
			if (!expect(in, value && item <= UINT32_MAX &&
						sp_context_key(context, item) > last))
				break;
			last = sp_context_key(context, item);
			sp_vec__push(entries, { .key = last, .value = value });
		}
	}
	close_columns(in, columns, SP_ENTRY_COLUMNS);
}

static void read_context_counts(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;

	read_entries(&counts->context_counts, in, counts->contexts.nr);
	sp_vec__for_each(entry, &counts->context_counts) {
		u32 range = sp_context_key__range(entry->key);

		if (expect(in, sp_context_key__context(entry->key) && range &&
				       range < counts->ranges.nr))
			sp_sat_add_to(&counts->ranges.v[range].weight, entry->value);
	}
}

static void read_ip_counts(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;

	read_entries(&counts->ip_counts, in, counts->contexts.nr);
	sp_vec__for_each(entry, &counts->ip_counts)
		expect(in, is_pc_or_outside(sp_context_key__pc(entry->key)) &&
				   entry->key != SP_PC_OUTSIDE);
}

static void read_branch_miss_counts(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;

	read_entries(&counts->branch_miss_counts, in, 0);
	sp_vec__for_each(entry, &counts->branch_miss_counts)
		expect(in, is_pc(entry->key) && counts->nr_miss_samples);
}

static void read_first_times(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sorted_counts *counts = &decoder->binary->counts;

	read_entries(&counts->first_times, in, 0);
	sp_vec__for_each(entry, &counts->first_times)
		expect(in, is_pc(entry->key));
}

static void read_binary(struct decoder *decoder, struct sp_cursor *in)
{
	static const struct section sections[] = {
		{ .tag = SP_TAG_IDENTITY,
		  .name = "a binary's identity",
		  .read = read_identity,
		  .required = true },
		{ .tag = SP_TAG_TOTALS,
		  .name = "a binary's totals",
		  .read = read_totals,
		  .required = true },
		{ .tag = SP_TAG_RANGES, .name = "a binary's ranges", .read = read_ranges },
		{ .tag = SP_TAG_CONTEXTS, .name = "a binary's contexts", .read = read_contexts },
		{ .tag = SP_TAG_CONTEXT_COUNTS,
		  .name = "a binary's context counts",
		  .read = read_context_counts },
		{ .tag = SP_TAG_IP_COUNTS, .name = "a binary's IP counts", .read = read_ip_counts },
		{ .tag = SP_TAG_BRANCH_MISS_COUNTS,
		  .name = "a binary's branch miss counts",
		  .read = read_branch_miss_counts },
		{ .tag = SP_TAG_FIRST_TIMES,
		  .name = "a binary's first execution times",
		  .read = read_first_times },
		{}
	};
	struct sp_aggregate *aggregate = decoder->aggregate;
	struct sp_sorted_counts *counts;

	if (!expect(in, aggregate->binaries.nr < MAX_BINARIES))
		return;
	decoder->binary = sp_vec__get_or_grow(&aggregate->binaries, aggregate->binaries.nr);
	counts = &decoder->binary->counts;
	read_sections(decoder, in, sections);
	for (size_t i = 1; i < counts->ranges.nr; i++)
		expect(in, counts->ranges.v[i].weight &&
				   counts->ranges.v[i].mispredicted <= counts->ranges.v[i].weight);
	sp_sorted_counts__derive_sample_kinds(counts);
}

static void read_mode(struct decoder *decoder, struct sp_cursor *in)
{
	decoder->aggregate->profgen_compat = read_flags(decoder, in, SP_MODE_PROFGEN_COMPAT);
}

static void read_events(struct decoder *decoder, struct sp_cursor *in)
{
	for (u64 nr = sp_cursor__read_uleb128(in); expect(in, nr <= MAX_EVENTS) && nr; nr--) {
		char *name = read_string(in);

		sp_string_pool__intern(&decoder->aggregate->events, name);
		free(name);
	}
}

static enum sp_drop_reason decode_drop_reason(u64 number)
{
	return number < SP_DROP__NR ? number : SP_DROP_LATER_REASON;
}

static void read_disposition(struct sp_aggregate *aggregate, struct sp_cursor *in)
{
	u64 samples = sp_cursor__read_uleb128(in), binary;
	u32 disposition = 0;

	while ((binary = sp_cursor__read_uleb128(in)) &&
	       expect(in, binary <= aggregate->binaries.nr))
		disposition = sp_sample_stats__findnew_disposition(
			&aggregate->stats, disposition, binary - 1,
			decode_drop_reason(sp_cursor__read_uleb128(in)));
	sp_sat_add_to(&sp_vec__get_or_grow(&aggregate->stats.dispositions, disposition)->samples,
		      samples);
}

static void read_sample_stats(struct decoder *decoder, struct sp_cursor *in)
{
	struct sp_sample_stats *stats = &decoder->aggregate->stats;

	for (u64 i = 0, nr = sp_cursor__read_uleb128(in); i < nr && !in->failed; i++)
		sp_sat_add_to(&stats->dropped[decode_drop_reason(i)], sp_cursor__read_uleb128(in));
	for (u64 i = 0, nr = sp_cursor__read_uleb128(in); i < nr && !in->failed; i++) {
		u64 count = sp_cursor__read_uleb128(in);

		if (i < SP_REPAIR__NR)
			stats->repairs[i] = count;
	}
	stats->lost = sp_cursor__read_uleb128(in);
	stats->skipped_records = sp_cursor__read_uleb128(in);
	for (u64 nr = sp_cursor__read_uleb128(in); nr && !in->failed; nr--)
		read_disposition(decoder->aggregate, in);
	expect(in, !stats->dropped[SP_KEPT]);
}

int sp_aggregate__decode(struct sp_aggregate *aggregate, struct sp_bytes body, const char *name)
{
	static const struct section sections[] = {
		{ .tag = SP_TAG_MODE, .name = "its mode", .read = read_mode, .required = true },
		{ .tag = SP_TAG_EVENTS,
		  .name = "its events",
		  .read = read_events,
		  .required = true },
		{ .tag = SP_TAG_BINARY,
		  .name = "a binary",
		  .read = read_binary,
		  .repeatable = true },
		{ .tag = SP_TAG_SAMPLE_STATS,
		  .name = "its sample statistics",
		  .read = read_sample_stats,
		  .required = true },
		{}
	};
	struct decoder decoder = { .aggregate = aggregate };
	struct sp_cursor in = sp_cursor__from_bytes(body);

	memset(aggregate, 0, sizeof(*aggregate));
	read_sections(&decoder, &in, sections);
	if (decoder.is_newer_version)
		return sp_error(
			-EPROTONOSUPPORT,
			"%s is an aggregate of a newer version, with data that this perf does not support. Use a newer perf",
			name);
	if (in.failed)
		return sp_error(
			-EINVAL,
			"%s is a corrupt aggregate: invalid data in %s, before offset %zu of its body. Aggregate its recordings again",
			name, decoder.invalid_section ?: "its sections", sp_cursor__offset(&in));
	return 0;
}
