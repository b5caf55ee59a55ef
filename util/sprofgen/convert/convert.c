// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/convert.h"

#include <errno.h>

#include "util/sprofgen/convert/combine.h"
#include "util/sprofgen/convert/frame-pointers.h"
#include "util/sprofgen/convert/mispredicts.h"
#include "util/sprofgen/convert/output-names.h"
#include "util/sprofgen/convert/stages.h"

void sp_convert_config__setup_reader(struct sp_convert_config *config,
				     struct sp_reader_config *reader)
{
	unsigned int needs = config->format->needs;

	config->gen.jobs = reader->jobs;
	config->extbinary.jobs = reader->jobs;
	reader->unwind.ignore_mispredicts =
		!(needs & (SP_NEEDS_MISPREDICTS | SP_NEEDS_MISPREDICT_RATIOS)) &&
		!sp_mispredict_config__has_outputs(&config->mispredict);
	if (!(needs & SP_NEEDS_CONTEXTS))
		reader->unwind.ignore_stacks = true;
}

void sp_conversion__init(struct sp_conversion *conversion, const struct sp_convert_config *config,
			 struct sp_input_set *inputs, struct sp_output_set *outputs,
			 struct sp_summary_report *report, struct sp_target *target)
{
	*conversion = (struct sp_conversion){
		.config = config,
		.inputs = inputs,
		.output_set = outputs,
		.report = report,
		.target = target,
		.gen = config->gen,
		.summary = { .target = target, .format = config->format->name, .mode = "address" },
	};
	conversion->gen.policy = inputs->policy;
}

void sp_conversion__exit(struct sp_conversion *conversion)
{
	if (conversion->format_data)
		conversion->config->format->exit(conversion);
	sp_output_summary__exit(&conversion->summary);
	sp_consistency__exit(&conversion->consistency);
	sp_profile__exit(&conversion->profile);
	sp_conversion__unload(conversion);
}

static void check_frame_pointers(struct sp_conversion *conversion)
{
	if (sp_lacks_frame_pointers(&conversion->program, &conversion->target->counts))
		sp_output_summary__add_note(
			&conversion->summary,
			"the binary has no frame pointers, so callchains lack callers; build with -fno-omit-frame-pointer (rustc: -Cforce-frame-pointers=yes), or record with --call-graph dwarf");
}

int sp_conversion__run_stages(struct sp_conversion *conversion)
{
	const struct sp_format *format = conversion->config->format;
	struct sp_counts *counts = &conversion->target->counts;
	unsigned int needs = format->needs;
	int err = 0;

	if (format->get_extra_needs)
		needs |= format->get_extra_needs(counts);
	conversion->needs = needs;

	if (!(needs & SP_NEEDS_CONTEXTS))
		sp_counts__flatten(counts);
	conversion->summary.contexts = counts->has_contexts;
	conversion->has_callchains = counts->has_contexts;
	if (needs & (SP_NEEDS_PROGRAM | SP_NEEDS_DEBUG_INFO))
		err = sp_conversion__load(conversion);
	if (!err && (needs & SP_NEEDS_PROFILE))
		check_frame_pointers(conversion);
	if (!err && format->prepare)
		err = format->prepare(conversion);
	if (!err && (needs & (SP_NEEDS_RANGES | SP_NEEDS_PROFILE)))
		err = sp_conversion__complete_ranges(conversion);
	if (!err && (needs & SP_NEEDS_PROFILE))
		err = sp_conversion__generate(conversion);
	if (!err)
		err = sp_conversion__process_mispredicts(conversion);
	return err;
}

static int write_outputs(struct sp_conversion *conversion)
{
	int err = sp_conversion__open_outputs(conversion);

	if (err)
		return err;
	err = conversion->config->format->write(conversion);
	if (err)
		return err;
	/* Close the files now, because --all can write more of them than a process may open. */
	return sp_output_set__flush(conversion->output_set);
}

/* Moves the summary of a successful conversion to the report. */
static void add_to_report(struct sp_conversion *conversion)
{
	const char *alternatives = conversion->inputs->alternatives;

	if (alternatives)
		sp_output_summary__add_note(&conversion->summary, "%s", alternatives);
	sp_summary_report__add_consistency(conversion->report, &conversion->consistency);
	sp_vec__push(&conversion->report->outputs, conversion->summary);
	conversion->summary = (struct sp_output_summary){};
	sp_input_set__keep_target(conversion->inputs, conversion->target);
}

/* If @combined is not NULL, it receives the profile instead of a file. */
static int convert_target(struct sp_conversion *conversion, struct sp_combined_profile *combined)
{
	size_t nr_earlier_outputs = conversion->output_set->outputs.nr;
	int err = sp_conversion__run_stages(conversion);

	if (!err && combined)
		err = sp_combined_profile__add(combined, conversion);
	else if (!err)
		err = write_outputs(conversion);
	if (err)
		sp_output_set__truncate(conversion->output_set, nr_earlier_outputs);
	else
		add_to_report(conversion);
	return err == SP_SKIPPED ? 0 : err;
}

int sp_convert(const struct sp_convert_config *config, struct sp_input_set *inputs,
	       struct sp_output_set *outputs, struct sp_summary_report *report)
{
	struct sp_combined_profile combined = {};
	int err = sp_input_set__select_targets(inputs);

	if (err)
		return err;
	if (inputs->combines) {
		struct sp_output *output = sp_open_combined_output(config, inputs, outputs);

		if (!output)
			return -EIO;
		sp_combined_profile__init(&combined, output, &inputs->selected);
	}

	for (size_t i = 0; !err && i < inputs->selected.nr; i++) {
		struct sp_conversion conversion;

		sp_conversion__init(&conversion, config, inputs, outputs, report,
				    inputs->selected.v[i]);
		err = convert_target(&conversion, inputs->combines ? &combined : NULL);
		sp_conversion__exit(&conversion);
		sp_stage_timer__end_stage(&report->timer, "writing");
	}

	if (!err && combined.nr_binaries) {
		err = sp_combined_profile__write(&combined, report, config->gen.jobs);
		sp_stage_timer__end_stage(&report->timer, "writing");
	}
	sp_combined_profile__exit(&combined);
	if (!err && inputs->all)
		sp_find_stale_outputs(config, outputs, &report->stale_outputs);
	return err;
}
