// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen list: list the sampled binaries, and whether each can be converted. */
#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/run.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/convert/compilers.h"
#include "util/sprofgen/convert/convert.h"
#include "util/sprofgen/input/default-target.h"
#include "util/sprofgen/report/binary-list.h"

/* The needs of a flat profile, which is the cheapest one that takes every step of a conversion. */
static const struct sp_format trial_format = {
	.name = "list",
	.needs = SP_NEEDS_DEBUG_INFO | SP_NEEDS_PROFILE,
};

/* Converts @target without writing a file, and keeps the error message if that fails. */
static struct sp_binary_entry
try_conversion(struct sp_run *run, const struct sp_convert_config *config, struct sp_target *target)
{
	struct sp_binary_entry entry = { .target = target };
	struct sp_conversion conversion;
	int err;

	if (!target->image && !target->error_message) {
		entry.error_message = sp_strdup("this code has no file");
		return entry;
	}
	sp_conversion__init(&conversion, config, &run->inputs, &run->outputs, &run->report, target);
	sp_capture_errors(&entry.error_message);
	err = sp_input_set__add_selected(&run->inputs, target);
	if (!err)
		err = sp_conversion__run_stages(&conversion);
	sp_capture_errors(NULL);
	if (!err)
		entry.mode = conversion.summary.mode;
	entry.compilers = sp_format_compilers(&conversion.program, target->image);
	sp_conversion__exit(&conversion);
	return entry;
}

static int list_binaries(struct sp_run *run, const struct sp_convert_config *config, bool as_json)
{
	struct sp_input_set *inputs = &run->inputs;
	const struct sp_targets *targets = &inputs->result.registry.targets;
	struct sp_output *output = sp_output_set__open(&run->outputs, config->output);
	struct sp_binary_list list = { .nr_samples = sp_targets__count_ip_samples(targets) };
	struct sp_targets sorted = {};

	if (!output)
		return -EIO;
	/* Make each reason to skip a binary an error, which try_conversion() captures. */
	inputs->all = false;
	inputs->combines = false;
	sp_targets__sort_by_samples(targets, &sorted);
	sp_vec__for_each(target, &sorted) {
		if (!inputs->binaries.nr || (*target)->image || (*target)->error_message)
			sp_vec__push(&list.entries, try_conversion(run, config, *target));
	}
	sp_vec__free(&sorted);

	if (as_json)
		sp_binary_list__write_json(&list, output);
	else
		sp_binary_list__write_table(&list, output);
	sp_binary_list__exit(&list);
	return sp_output_set__commit(&run->outputs);
}

int sp_cmd_list(int argc, const char **argv)
{
	static const char *const usage[] = { "perf sprofgen list [<options>]", NULL };
	struct sp_convert_config config = { .format = &trial_format };
	bool as_json = false;
	const struct option main_options[] = {
		OPT_STRING('o', "output", &config.output, "file",
			   "output (default: standard output)"),
		OPT_BOOLEAN(0, "json", &as_json, "write JSON instead of a table"), OPT_END()
	};
	struct sp_subcommand_options options = {
		.usage = usage,
		.main = main_options,
		.has_no_summary = true,
	};
	struct sp_run run;
	int err;

	sp_run__parse(&run, argc, argv, &options);
	run.inputs.all = !run.inputs.binaries.nr;
	config.output = config.output ?: "-";
	sp_convert_config__setup_reader(&config, &run.inputs.reader);

	err = sp_run__read(&run);
	if (!err)
		err = list_binaries(&run, &config, as_json);
	sp_run__exit(&run);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
