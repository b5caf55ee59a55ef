// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen aggregate: combine recordings and aggregates into one aggregate. */
#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/run.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/format/aggregate-file.h"
#include "util/sprofgen/input/targets.h"

#define DEFAULT_OUTPUT "perf.agg"

/* Returns the output path. */
static const char *parse_command_line(struct sp_run *run, int argc, const char **argv)
{
	static const char *const usage[] = { "perf sprofgen aggregate [<options>]", NULL };
	struct sp_subcommand_options options = { .usage = usage };
	const char *output = DEFAULT_OUTPUT;
	const struct option main_options[] = {
		OPT_STRING('o', "output", &output, "file",
			   "output, - for standard output (default: " DEFAULT_OUTPUT ")"),
		OPT_BOOLEAN(0, "all", &run->inputs.all,
			    "continue even if the recorded program is missing"),
		OPT_END()
	};
	const struct option advanced_options[] = {
		OPT_GROUP("Kind of counts"),
		SP_OPT_BOOL("ignore-stack-samples", &run->inputs.reader.unwind.ignore_stacks,
			    "keep no calling contexts"),
		SP_OPT_BOOL("profgen-compat", &options.profgen_compat,
			    "drop and weight samples as llvm-profgen does"),
		OPT_END()
	};

	options.main = main_options;
	sp_option_list__add(&options.advanced, advanced_options);
	sp_run__parse(run, argc, argv, &options);
	if (run->inputs.unsymbolized)
		sp_exit_with_usage(
			usage,
			"an unsymbolized profile has no periods or build IDs to aggregate; repeat --unsymbolized-profile to convert several");
	output = output ?: DEFAULT_OUTPUT;
	sp_run__check_output_names(usage, (const char *[]){ output, run->report.json_path }, 2);
	run->inputs.aggregating = true;
	return output;
}

static int add_summaries(struct sp_input_set *inputs, struct sp_summary_report *report)
{
	for (size_t i = 0; i < inputs->merged.binaries.nr; i++) {
		const struct sp_sorted_counts *counts = &inputs->merged.binaries.v[i].counts;
		const struct sp_target *target = inputs->selected.v[i];
		struct sp_output_summary summary = {
			.target = target,
			.format = "aggregate",
			.mode = "address",
			.contexts = counts->has_contexts,
		};

		if (sp_has_mixed_sample_kinds(counts->sample_kinds))
			return sp_error(
				-EINVAL,
				"some samples of %s have branch stacks and some have none, so their aggregate could not be converted. Aggregate each kind alone",
				target->name);
		sp_input_set__keep_target(inputs, target);
		if (counts->samples)
			sp_vec__push(&report->outputs, summary);
	}
	return 0;
}

static int write_aggregate(struct sp_run *run, const char *path)
{
	struct sp_input_set *inputs = &run->inputs;
	struct sp_summary_report *report = &run->report;
	struct sp_output *output;
	int err = add_summaries(inputs, report);

	if (err)
		return err;
	if (!report->outputs.nr)
		return sp_error(
			-ENODATA,
			"no samples are in %s. Name a recorded build with --binary, or record again",
			inputs->binaries.nr ? inputs->binaries.v[0] : "an available binary");
	output = sp_output_set__open(&run->outputs, path);
	if (!output)
		return -EIO;
	sp_vec__for_each(summary, &report->outputs)
		sp_output_summary__set_output(summary, output->name);
	sp_output_summary__add_next(&report->outputs.v[report->outputs.nr - 1],
				    "perf sprofgen -i %s  # on a host that has the debug info",
				    report->outputs.v[0].quoted_path);
	err = sp_aggregate__write(&inputs->merged, output);
	sp_stage_timer__end_stage(&report->timer, "writing");
	return err;
}

int sp_cmd_aggregate(int argc, const char **argv)
{
	struct sp_run run;
	const char *output = parse_command_line(&run, argc, argv);
	int err = sp_run__read(&run);

	if (!err)
		err = write_aggregate(&run, output);
	return sp_run__finish(&run, err);
}
