// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/combine.h"

#include <inttypes.h>
#include <math.h>

#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/profile/passes.h"

/* Mean periods that differ by a smaller fraction are not worth the rounding errors of scaling. */
#define PERIOD_TOLERANCE 0.01
#define SCALE_DENOMINATOR (1 << 20)

static int cmp_weights(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct sp_target *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->counts.weight != b->counts.weight)
		return sp_cmp(b->counts.weight, a->counts.weight);
	return strcmp(a->name, b->name) ?: strcmp(a->build_id.text, b->build_id.text);
}

void sp_combined_profile__init(struct sp_combined_profile *combined, struct sp_output *output,
			       struct sp_targets *targets)
{
	double weight = 0, samples = 0;

	sp_vec__for_each(target, targets) {
		weight += (*target)->counts.weight;
		samples += (*target)->counts.samples;
	}
	*combined = (struct sp_combined_profile){
		.output = output,
		.mean_period = weight ? weight / samples : 1,
	};
	sp_vec__sort(targets, cmp_weights, NULL);
}

void sp_combined_profile__exit(struct sp_combined_profile *combined)
{
	if (combined->nr_binaries)
		sp_stored_profile__exit(&combined->sum);
}

static int check_kind(struct sp_combined_profile *combined, struct sp_conversion *conversion)
{
	const struct sp_target *target = conversion->target;
	bool is_inferred = target->counts.sample_kinds & SP_KIND_INFERRED_RANGES;
	bool by_probes = conversion->profile.by_probes;

	if (!combined->nr_binaries) {
		combined->is_inferred = is_inferred;
		return 0;
	}
	if (is_inferred != combined->is_inferred)
		return sp_conversion__skip(
			conversion,
			"the samples of only one of %s and %s have branch stacks, so their counts have no common scale. Convert them separately",
			target->image->path, combined->sum.path);
	if (by_probes != combined->sum.profile.by_probes)
		return sp_conversion__skip(
			conversion,
			"only one of %s and %s has pseudo probes, and a profile is either by probe or by line. Build both alike, or add --use-dwarf-correlation",
			target->image->path, combined->sum.path);
	return 0;
}

/* A profile is in units of its own mean period, which varies between binaries with perf's -F. */
static void scale_to_common_period(const struct sp_combined_profile *combined,
				   struct sp_conversion *conversion)
{
	const struct sp_counts *counts = &conversion->target->counts;
	double factor = (double)counts->weight / counts->samples / combined->mean_period;

	if (fabs(factor - 1) > PERIOD_TOLERANCE)
		sp_profile__scale(&conversion->profile, min(factor, 1e12) * SCALE_DENOMINATOR + 1,
				  SCALE_DENOMINATOR);
}

static int merge_bytes(struct sp_combined_profile *combined, const char *name,
		       struct sp_bytes bytes)
{
	struct sp_stored_profile addend;
	int err;

	if (!combined->nr_binaries++)
		return sp_stored_profile__parse(&combined->sum, name, bytes);
	err = sp_stored_profile__parse(&addend, name, bytes);
	if (!err)
		err = sp_stored_profile__merge(&combined->sum, &addend, 1, &combined->conflicts);
	sp_stored_profile__exit(&addend);
	return err;
}

int sp_combined_profile__add(struct sp_combined_profile *combined, struct sp_conversion *conversion)
{
	struct sp_buffer bytes = {};
	struct sp_output memory = { .name = combined->output->name, .fd = -1, .sink = &bytes };
	int err = check_kind(combined, conversion);

	if (err)
		return err;
	scale_to_common_period(combined, conversion);
	sp_output_summary__set_output(&conversion->summary, combined->output->name);
	conversion->outputs[0] = &memory;
	err = conversion->config->format->write(conversion);
	conversion->outputs[0] = NULL;
	sp_output__write_buffer(&memory);
	sp_vec__free(&memory.buffer);
	if (!err)
		err = merge_bytes(combined, conversion->target->image->path,
				  (struct sp_bytes){ .data = bytes.v, .size = bytes.nr });
	sp_vec__free(&bytes);
	return err;
}

/* Whether another of @commands is the one with @id plus further options. */
static bool has_superset(const struct sp_string_pool *commands, u32 id)
{
	for (u32 other = 1; other < sp_string_pool__id_limit(commands); other++) {
		const char *unmatched = sp_string_pool__get(commands, id);

		for (const char *c = sp_string_pool__get(commands, other); *c; c++) {
			if (*c == *unmatched)
				unmatched++;
		}
		if (other != id && !*unmatched)
			return true;
	}
	return false;
}

/* Moves the distinct Next lines of all binaries to the last one, which is printed last. */
static void merge_next_commands(struct sp_summary_report *report)
{
	struct sp_string_pool commands = {};

	sp_vec__for_each(summary, &report->outputs) {
		sp_vec__for_each(command, &summary->next_commands)
			sp_string_pool__intern(&commands, *command);
		sp_text_lines__exit(&summary->next_commands);
	}
	for (u32 id = 1; id < sp_string_pool__id_limit(&commands); id++) {
		if (!has_superset(&commands, id))
			sp_output_summary__add_next(&report->outputs.v[report->outputs.nr - 1],
						    "%s", sp_string_pool__get(&commands, id));
	}
	sp_string_pool__exit(&commands);
}

int sp_combined_profile__write(struct sp_combined_profile *combined,
			       struct sp_summary_report *report, unsigned int jobs)
{
	const struct sp_merge_conflicts *conflicts = &combined->conflicts;

	merge_next_commands(report);
	if (conflicts->nr_instances) {
		char *name = sp_demangle(
			sp_string_pool__get(&combined->sum.names, conflicts->hottest_name));

		sp_output_summary__add_note(
			&report->outputs.v[report->outputs.nr - 1],
			"omitted %" PRIu64
			" functions, such as %s, because a more sampled binary has other code under the same name",
			conflicts->nr_instances, name);
		free(name);
	}
	return sp_stored_profile__write(&combined->sum, combined->output, jobs);
}
