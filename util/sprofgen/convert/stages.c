// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/stages.h"

#include <inttypes.h>

#include "util/sprofgen/convert/program-notes.h"
#include "util/sprofgen/inference/infer.h"
#include "util/sprofgen/profile/summary.h"

#define STAGE_CONSISTENCY "consistency report"

/* With fewer IP samples, the priors of flow inference determine most of the profile. */
#define MIN_RECOMMENDED_IP_SAMPLES 20000

/* The largest fraction of ranges that may be in functions whose symbols were stripped. */
#define MAX_STRIPPED_FRACTION 0.01

static int infer_flow(struct sp_conversion *conversion)
{
	struct sp_counts *counts = &conversion->target->counts;

	if (!(counts->sample_kinds & SP_KIND_IP_SAMPLES)) {
		sp_map__exit(&counts->ip_counts);
		return 0;
	}
	/* The recording does not say how many branches a nanosecond or a cycle corresponds to. */
	if (sp_has_mixed_sample_kinds(counts->sample_kinds))
		return sp_conversion__skip(
			conversion,
			"some samples of %s have branch stacks and some have none, so their counts have no common scale. Convert only those with branch stacks, or convert each kind alone and weight them in 'perf sprofgen merge'",
			conversion->target->name);

	sp_infer_flow(counts, &conversion->program, conversion->gen.jobs);
	sp_conversion__end_stage(conversion, "flow inference");
	sp_output_summary__add_note(
		&conversion->summary,
		"the samples have no branch stacks, so counts are estimated from time");
	if (counts->samples < MIN_RECOMMENDED_IP_SAMPLES)
		sp_output_summary__add_note(
			&conversion->summary,
			"good estimates take %u samples or more; record for longer, or with a higher -F",
			MIN_RECOMMENDED_IP_SAMPLES);
	return 0;
}

/* Profile generation consumes the contexts, so the stages before it are checked here. */
int sp_conversion__complete_ranges(struct sp_conversion *conversion)
{
	struct sp_consistency *consistency = &conversion->consistency;
	const struct sp_counts *counts = &conversion->target->counts;
	bool is_inferred = counts->sample_kinds & SP_KIND_IP_SAMPLES;
	const char *stage = is_inferred ? "flow repair" : "raw counts";
	int err;

	if (!conversion->config->check_consistency)
		return infer_flow(conversion);

	sp_consistency__init(consistency, &conversion->program, counts);
	if (is_inferred)
		sp_consistency__check_ip_counts(consistency, "raw counts");
	err = infer_flow(conversion);
	if (err)
		return err;
	sp_consistency__check_ranges(consistency, stage);
	if (counts->has_contexts)
		sp_consistency__check_contexts(consistency, "unwinding");
	sp_consistency__ensure_stage(consistency, "unwinding", stage);
	sp_conversion__end_stage(conversion, STAGE_CONSISTENCY);
	return 0;
}

static void handle_stage_end(struct sp_stage_observer *observer, const char *stage,
			     const struct sp_profile *profile)
{
	struct sp_conversion *conversion = container_of(observer, struct sp_conversion, observer);

	sp_conversion__end_stage(conversion, stage);
	if (profile && conversion->config->check_consistency) {
		sp_consistency__check_profile(&conversion->consistency, stage, profile);
		sp_conversion__end_stage(conversion, STAGE_CONSISTENCY);
	}
}

/* Adds the number of functions and the density to the summary. Returns false if all is zero. */
static bool summarize_profile(struct sp_conversion *conversion)
{
	const struct sp_convert_config *config = conversion->config;
	const struct sp_profile *profile = &conversion->profile;
	struct sp_output_summary *summary = &conversion->summary;
	u64 nr_missing_descriptors = conversion->program.probes.nr_missing_descriptors;
	bool *is_seen = sp_new_array(is_seen, sp_string_pool__id_limit(profile->names));
	bool has_samples = false;

	sp_profile__for_each_sampled(id, profile) {
		u32 name;

		if (!profile->has_contexts && profile->nodes.v[id].parent)
			continue;
		name = sp_profile__get_name(profile, id);
		if (!is_seen[name])
			summary->nr_functions++;
		is_seen[name] = true;
		if (profile->nodes.v[id].total_samples)
			has_samples = true;
	}
	free(is_seen);

	summary->density = sp_profile__compute_density(profile, config->density_percentile);
	if (summary->density > 0 && summary->density < config->min_density)
		sp_output_summary__add_note(
			summary,
			"profile density is low: a density of %u takes %.1f times the samples; record for longer, or with a shorter period",
			config->min_density, config->min_density / summary->density);
	if (nr_missing_descriptors)
		sp_output_summary__add_note(
			summary,
			"%" PRIu64
			" functions or inlinees have probes but no descriptor, and were omitted",
			nr_missing_descriptors);
	return has_samples;
}

/* Stripping keeps the probes, but only the dynamic symbols remain to give their addresses. */
static bool lacks_symbols(const struct sp_conversion *conversion)
{
	const struct sp_binary_files *files = &conversion->request.files;
	const struct sp_range_totals *ranges = &conversion->summary.ranges;

	return conversion->program.by_probes && !files->debug &&
	       !sp_image__has_section(files->image, ".symtab") &&
	       (!ranges->counted || ranges->unattributed > MAX_STRIPPED_FRACTION * ranges->counted);
}

int sp_conversion__generate(struct sp_conversion *conversion)
{
	struct sp_consistency *consistency = &conversion->consistency;
	struct sp_program *program = &conversion->program;
	struct sp_counts *counts = &conversion->target->counts;
	struct sp_output_summary *summary = &conversion->summary;
	bool has_samples;

	summary->mode = program->by_probes ? "probe" : "line";
	summary->contexts = sp_uses_contexts(program, counts, &conversion->gen);
	conversion->observer.stage_ended = handle_stage_end;
	sp_generate_profile(&conversion->profile, program, counts, &conversion->gen,
			    &conversion->observer);
	summary->ranges = sp_sum_range_totals(program, counts);
	if (conversion->config->check_consistency) {
		sp_consistency__ensure_stage(consistency, "pre-inlining", "attribution");
		sp_consistency__ensure_stage(consistency, "merging and trimming", "pre-inlining");
	}
	sp_conversion__add_program_notes(conversion);
	has_samples = summarize_profile(conversion);
	if (lacks_symbols(conversion))
		return sp_conversion__skip(
			conversion,
			"%s is stripped, and its pseudo probes need symbols. Pass the unstripped file with --binary or --debug-binary, or install its debug package",
			conversion->target->image->path);
	if (has_samples)
		return 0;
	return sp_conversion__skip(
		conversion,
		"the profile of %s is empty: no sampled range is in code that has %s. Build the hot code with %s, or record for longer",
		conversion->target->image->path,
		program->by_probes ? "pseudo probes" : "debug info",
		program->by_probes ? "-fpseudo-probe-for-profiling" : "-g");
}
