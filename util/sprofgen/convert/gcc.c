// SPDX-License-Identifier: GPL-2.0
/* The gcc output format: profiles for -fauto-profile. */
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/convert/gcov-version.h"
#include "util/sprofgen/format/gcov.h"
#include "util/sprofgen/gen/gcc-scopes.h"

/* The file version for code that GCC did not build. */
#define DEFAULT_VERSION 2

/* By file version. */
static const char *const readers[] = { NULL, "GCC 11 and earlier", "GCC 12 to 15", "GCC 16" };

static void add_weight(struct sp_map *by_producer, const struct sp_dwarf *dwarf, u32 pc, u64 weight)
{
	u32 scope = sp_dwarf__find_scope(dwarf, pc);
	u32 producer = scope ? dwarf->origins.v[scope].producer : 0;

	if (producer)
		sp_sat_add_to(sp_map__findnew(by_producer, producer), weight);
}

/* Static libraries can come from another GCC, so select the release whose code has most weight. */
static unsigned int find_release(const struct sp_program *program, const struct sp_counts *counts)
{
	struct sp_map by_producer = {}, by_release = {};
	struct sp_entry best = {};

	sp_vec__for_each(range, &counts->ranges)
		add_weight(&by_producer, &program->dwarf, range->from, range->weight);
	sp_map__for_each(entry, &counts->ip_counts)
		add_weight(&by_producer, &program->dwarf, sp_context_key__pc(entry->key),
			   entry->value);
	sp_map__for_each(entry, &by_producer) {
		u32 release =
			sp_gcc_release__parse(sp_string_pool__get(&program->names, entry->key));

		if (release)
			sp_sat_add_to(sp_map__findnew(&by_release, release), entry->value);
	}
	sp_map__for_each(entry, &by_release) {
		if ((sp_cmp(entry->value, best.value) ?: sp_cmp(entry->key, best.key)) > 0)
			best = *entry;
	}
	sp_map__exit(&by_producer);
	sp_map__exit(&by_release);
	return best.key;
}

static const struct sp_dwarf_range *find_range(const struct sp_dwarf *dwarf, u32 pc)
{
	const struct sp_dwarf_range *range = sp_vec__find_le(&dwarf->ranges, start, pc);

	return range && pc < range->end ? range : NULL;
}

/*
 * Return a map from each function name to the rank of its first sample, from 1. Unlike the times,
 * ranks do not depend on the clock of the recording. The caller frees the map.
 */
static struct sp_map rank_first_times(const struct sp_gcc_scopes *gcc,
				      const struct sp_counts *counts)
{
	const struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_map ranks = {};
	struct sp_entries sorted;
	u64 rank = 0;

	sp_map__for_each(entry, &counts->first_times) {
		const struct sp_dwarf_range *range = find_range(dwarf, entry->key);

		if (range)
			sp_keep_earliest(sp_map__findnew(&ranks,
							 dwarf->scopes.v[range->scope].name),
					 entry->value);
	}
	/* An outlined instance gets the time of the function that contains it. */
	sp_vec__for_each(call, &gcc->outlined) {
		const struct sp_dwarf_range *range =
			find_range(dwarf, dwarf->origins.v[call->scope].entry);
		u64 time = range ? sp_map__get(&counts->first_times, range->start) : 0;

		if (time && call->weight)
			sp_keep_earliest(sp_map__findnew(&ranks, dwarf->scopes.v[call->scope].name),
					 time);
	}
	sorted = sp_map__get_sorted(&ranks);
	sp_vec__sort_by(&sorted, value);
	sp_vec__for_each(entry, &sorted) {
		if (entry == sorted.v || entry->value != entry[-1].value)
			rank++;
		*sp_map__findnew(&ranks, entry->key) = rank;
	}
	sp_vec__free(&sorted);
	return ranks;
}

static bool has_unlocated_samples(const struct sp_gcc_scopes *gcc, const struct sp_counts *counts)
{
	sp_vec__for_each(range, &counts->ranges) {
		if (range->weight &&
		    gcc->unlocated_scopes[sp_dwarf__find_scope(&gcc->program->dwarf, range->from)])
			return true;
	}
	return false;
}

static void add_usage_notes(struct sp_conversion *conversion, const struct sp_gcc_scopes *gcc)
{
	struct sp_output_summary *summary = &conversion->summary;

	sp_output_summary__add_note(
		summary,
		"version %u, for %s; it has inlined calls but no calling contexts, so callchains are not used",
		gcc->version, readers[gcc->version]);
	if (!gcc->release)
		sp_output_summary__add_note(
			summary,
			"GCC did not build the sampled code, so less of the profile will match; --gcov-version selects the GCC to write for");
	else if (gcc->version != sp_gcc_release__get_file_version(gcc->release))
		sp_output_summary__add_note(
			summary,
			"GCC %u built this binary and does not read version %u; a profile best matches the GCC that built the recorded binary",
			gcc->release, gcc->version);
	if (sp_image__has_section(conversion->target->image, ".pseudo_probe"))
		sp_output_summary__add_note(
			summary, "GCC does not read pseudo probes, so counts are by line");
	if (gcc->nr_ambiguous_names)
		sp_output_summary__add_note(
			summary,
			"static functions of different files share %u of the names, and so their counts; %s",
			gcc->nr_ambiguous_names,
			gcc->version < 3 ?
				"GCC 16 distinguishes them" :
				"rename the functions, or give the files different base names");
	if (has_unlocated_samples(gcc, &conversion->target->counts))
		sp_output_summary__add_note(
			summary,
			"the debug info has no declaration line for some inlined lambdas, so GCC cannot match their counts; build the recorded binary with -g instead of -g1");
	sp_output_summary__add_next(
		summary, "rebuild with gcc -g -fauto-profile=%s%s", summary->quoted_path,
		gcc->version >= 3 ? " -fprofile-reorder-functions -fprofile-partial-training" : "");
	sp_json__add_count(sp_output_summary__get_json(summary), "gcov_version", gcc->version);
}

static int prepare_gcc(struct sp_conversion *conversion)
{
	struct sp_gcc_scopes *gcc = sp_new_array(gcc, 1);

	gcc->release = find_release(&conversion->program, &conversion->target->counts);
	gcc->version = conversion->config->gcov_version;
	if (!gcc->version)
		gcc->version = gcc->release ? sp_gcc_release__get_file_version(gcc->release) :
					      DEFAULT_VERSION;
	sp_gcc_scopes__rewrite_program(gcc, &conversion->program);
	conversion->gen.gcc = gcc;
	conversion->format_data = gcc;
	return 0;
}

/*
 * GCC 16 ignores a count of 0 unless its static estimate agrees, and guesses the block's count
 * instead, which can make code that never ran the hottest of its function. It does apply a 1.
 */
static void replace_zero_counts(struct sp_profile *profile)
{
	sp_profile__for_each_sampled(id, profile) {
		sp_node__for_each_record(record, sp_profile__get_node(profile, id)) {
			if (record->has_count && !record->count)
				record->count = 1;
		}
	}
}

static int write_gcc(struct sp_conversion *conversion)
{
	const struct sp_gcc_scopes *gcc = conversion->format_data;
	struct sp_gcov_metadata metadata = {
		.version = gcc->version,
		.files = gcc->files,
		.timestamps = rank_first_times(gcc, &conversion->target->counts),
	};

	add_usage_notes(conversion, gcc);
	if (gcc->version >= 3)
		replace_zero_counts(&conversion->profile);
	sp_write_gcov(conversion->outputs[0], &conversion->profile, &metadata);
	sp_map__exit(&metadata.timestamps);
	return 0;
}

static void exit_gcc(struct sp_conversion *conversion)
{
	sp_gcc_scopes__exit(conversion->format_data);
	free(conversion->format_data);
}

const struct sp_format sp_format_gcc = {
	.name = "gcc",
	.suffixes = { ".afdo" },
	.needs = SP_NEEDS_DEBUG_INFO | SP_NEEDS_LINES | SP_NEEDS_ORIGINS | SP_NEEDS_PROFILE,
	.accepts = SP_ACCEPTS_GCOV_VERSION,
	.prepare = prepare_gcc,
	.write = write_gcc,
	.exit = exit_gcc,
};
