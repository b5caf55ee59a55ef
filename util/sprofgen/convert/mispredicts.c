// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/mispredicts.h"

#include <errno.h>

#include "util/sprofgen/base/shell-quote.h"
#include "util/sprofgen/report/branches.h"
#include "util/sprofgen/session/event-name.h"

/* If a larger fraction of a branch-miss event's samples is at no branch, the event has skid. */
#define MAX_SKID_FRACTION 0.1

static bool counts_taken_branches(const struct sp_string_pool *events)
{
	for (u32 id = 1; id < sp_string_pool__id_limit(events); id++) {
		if (!sp_event_name__counts_taken_branches(sp_string_pool__get(events, id)))
			return false;
	}
	return true;
}

/* Selects the source of the mispredictions, and names it in the summary. */
static void init_mispredicts(struct sp_conversion *conversion)
{
	struct sp_mispredicts *mispredicts = &conversion->mispredicts;
	struct sp_output_summary *summary = &conversion->summary;
	const struct sp_input_set *inputs = conversion->inputs;
	bool has_periods = !inputs->policy->ignore_periods;

	sp_mispredicts__init(mispredicts, &conversion->program, &conversion->target->counts,
			     &conversion->config->mispredict.rule,
			     has_periods && counts_taken_branches(&inputs->result.events));
	sp_json__add_string(sp_output_summary__get_json(summary), "mispredict_source",
			    sp_miss_source__name(mispredicts->source));
	sp_output_summary__add_note(summary, "mispredictions %s",
				    sp_miss_source__text(mispredicts->source));
	if (mispredicts->unscaled)
		sp_output_summary__add_note(
			summary, "the branch-miss event is not used: %s",
			has_periods ? "record it together with a taken-branch event and -b" :
				      "--profgen-compat leaves no periods to compare it with");
	if (mispredicts->skid_fraction > MAX_SKID_FRACTION)
		sp_output_summary__add_note(
			summary,
			"%.0f%% of the branch-miss samples are at no branch; record that event as a precise one, with :upp",
			100 * mispredicts->skid_fraction);
}

static int write_mispredict_profile(struct sp_conversion *conversion, const char *path)
{
	const struct sp_convert_config *config = conversion->config;
	struct sp_output *output = sp_output_set__open(conversion->output_set, path);
	struct sp_output_summary *summary = &conversion->summary;
	struct sp_profile profile;
	int err;

	if (!output)
		return -EIO;
	sp_mispredicts__build_profile(&conversion->mispredicts, &conversion->program.names,
				      &profile);
	if (!sp_profile__next_sampled(&profile, 0))
		err = sp_conversion__skip(
			conversion,
			"no misprediction in %s is in code that has debug info. Build the hot code with -g, or record for longer",
			conversion->target->image->path);
	else if (config->format->write_profile)
		err = config->format->write_profile(output, &profile, &config->extbinary);
	else
		err = sp_write_extbinary(output, &profile, &config->extbinary);
	sp_profile__exit(&profile);
	sp_output_summary__add_note(summary, "wrote the mispredict profile to %s", path);
	if (conversion->profile.by_probes || summary->contexts)
		sp_output_summary__add_note(
			summary,
			"it is flat and by line; for a frequency profile with the same keys, add --use-dwarf-correlation --ignore-stack-samples");
	return err;
}

static int write_unpredictable(struct sp_conversion *conversion, const char *path)
{
	struct sp_output *output = sp_output_set__open(conversion->output_set, path);
	struct sp_output_summary *summary = &conversion->summary;
	size_t nr_locations;
	char *quoted_path;

	if (!output)
		return -EIO;
	nr_locations = sp_write_unpredictable(output, &conversion->mispredicts);
	sp_json__add_count(sp_output_summary__get_json(summary), "unpredictable_locations",
			   nr_locations);
	quoted_path = sp_shell_quote_path(path);
	sp_output_summary__add_note(
		summary,
		"wrote %zu unpredictable locations; add -fpass-plugin=sprofgen-unpredictable.so -mllvm -sprofgen-unpredictable=%s",
		nr_locations, quoted_path);
	free(quoted_path);
	return 0;
}

int sp_conversion__process_mispredicts(struct sp_conversion *conversion)
{
	const struct sp_mispredict_config *config = &conversion->config->mispredict;
	const char *binary = conversion->target->image->path;
	bool has_outputs = sp_mispredict_config__has_outputs(config);
	int err = 0;

	if (has_outputs || (conversion->needs & SP_NEEDS_MISPREDICT_RATIOS))
		init_mispredicts(conversion);
	if (!has_outputs)
		return 0;
	if (!conversion->mispredicts.source)
		return sp_conversion__skip(
			conversion,
			"the recording shows no mispredictions in %s. Record branch-misses:upp together with a taken-branch event and -b",
			binary);
	if (!conversion->program.dwarf.line_ranges.nr)
		return sp_conversion__skip(
			conversion,
			"%s has no source lines to attribute mispredictions to. Build it with -g, or use --debug-binary",
			binary);
	if (config->profile_path)
		err = write_mispredict_profile(conversion, config->profile_path);
	if (!err && config->unpredictable_path)
		err = write_unpredictable(conversion, config->unpredictable_path);
	return err;
}
