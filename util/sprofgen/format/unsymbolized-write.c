// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/unsymbolized.h"

/*
 * Sorts the leading records that have the same context; such a group fits in the cache. Returns
 * their number, at most @nr.
 */
static size_t sort_context(struct sp_unsymbolized_record *records, size_t nr)
{
	DECLARE_VEC(struct sp_unsymbolized_record) group = { .v = records, .nr = 1 };

	while (group.nr < nr && records[group.nr].context == records->context)
		group.nr++;
	sp_vec__sort_by(&group, ends);
	sp_vec__sort_by(&group, is_branch);
	return group.nr;
}

static void sort_and_merge_records(struct sp_unsymbolized *profile, const u32 *sorted_contexts)
{
	u32 *ranks = sp_string_pool__rank_sorted_ids(&profile->contexts, sorted_contexts);
	struct sp_unsymbolized_record *last = NULL;

	sp_vec__for_each(record, &profile->records)
		record->context = ranks[record->context];
	free(ranks);
	sp_vec__sort_by(&profile->records, context);
	for (size_t first = 0; first < profile->records.nr;)
		first += sort_context(profile->records.v + first, profile->records.nr - first);
	sp_vec__for_each(record, &profile->records) {
		if (last && !memcmp(last, record, offsetof(struct sp_unsymbolized_record, count))) {
			sp_sat_add_to(&last->count, record->count);
		} else {
			last = last ? last + 1 : record;
			*last = *record;
		}
	}
	profile->records.nr = last ? last - profile->records.v + 1 : 0;
}

/* Writes the ranges or branches of @context, from index @first. Returns the next index. */
static size_t write_records(struct sp_output *output, const struct sp_unsymbolized *profile,
			    size_t first, u32 context, bool is_branch)
{
	const char *indent = profile->has_contexts ? "  " : "";
	const struct sp_unsymbolized_record *records = profile->records.v;
	struct sp_buffer *out = &output->buffer;
	size_t end = first;

	while (end < profile->records.nr && records[end].context == context &&
	       records[end].is_branch == is_branch)
		end++;
	sp_buffer__append_str(out, indent);
	sp_buffer__append_decimal(out, end - first);
	sp_buffer__append_str(out, "\n");
	for (size_t i = first; i < end; i++) {
		sp_buffer__append_str(out, indent);
		sp_buffer__append_hex(out, sp_unsymbolized__pc_to_number(
						   profile, sp_u32_pair__first(records[i].ends)));
		sp_buffer__append_str(out, is_branch ? "->" : "-");
		sp_buffer__append_hex(out, sp_unsymbolized__pc_to_number(
						   profile, sp_u32_pair__second(records[i].ends)));
		sp_buffer__append_str(out, ":");
		sp_buffer__append_decimal(out, records[i].count);
		sp_buffer__append_str(out, "\n");
		sp_output__write_if_full(output);
	}
	return end;
}

void sp_write_unsymbolized(struct sp_output *output, struct sp_unsymbolized *profile)
{
	u32 *sorted_contexts = sp_string_pool__get_sorted_ids(&profile->contexts);

	sort_and_merge_records(profile, sorted_contexts);
	for (size_t i = 0; i < profile->records.nr;) {
		u32 rank = profile->records.v[i].context;

		if (profile->has_contexts) {
			sp_buffer__append_str(&output->buffer, "[");
			sp_buffer__append_str(&output->buffer,
					      sp_string_pool__get(&profile->contexts,
								  sorted_contexts[rank - 1]));
			sp_buffer__append_str(&output->buffer, "]\n");
		}
		i = write_records(output, profile, i, rank, false);
		i = write_records(output, profile, i, rank, true);
	}
	free(sorted_contexts);
}
