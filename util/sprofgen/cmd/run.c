// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/run.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/session-options.h"
#include "util/sprofgen/input/input-list.h"
#include "util/sprofgen/input/targets.h"
#include "util/sprofgen/report/progress.h"

#define OPTION_WEIGHTED "weighted-input"
#define OPTION_LIST "input-list"
#define OPTION_UNSYMBOLIZED "unsymbolized-profile"

static int parse_input(const struct option *option, const char *text, int unset)
{
	struct sp_input_set *inputs = option->value;
	bool unsymbolized = !strcmp(option->long_name, OPTION_UNSYMBOLIZED);
	const char *path = text;
	u64 weight = 1;

	if (unset)
		return -1;
	if (!strcmp(option->long_name, OPTION_WEIGHTED))
		path = sp_parse_weighted_path(text, &weight);
	if (!path)
		return sp_error(
			-1, "invalid --%s=%s: must be WEIGHT,FILE, with an integer of at least 1",
			OPTION_WEIGHTED, text);
	if ((inputs->files.nr || inputs->lists.nr) && unsymbolized != inputs->unsymbolized)
		return sp_error(-1,
				"--%s has no sample periods, so it excludes other kinds of input",
				OPTION_UNSYMBOLIZED);
	inputs->unsymbolized = unsymbolized;
	if (!strcmp(option->long_name, OPTION_LIST))
		sp_vec__push(&inputs->lists, path);
	else
		sp_input_files__add(&inputs->files, path, weight);
	return 0;
}

static int parse_binary(const struct option *option, const char *path, int unset)
{
	struct sp_input_set *inputs = option->value;
	struct stat st;

	if (unset)
		return -1;
	if (inputs->binaries.nr || (!stat(path, &st) && S_ISDIR(st.st_mode)))
		inputs->combines = true;
	sp_vec__push(&inputs->binaries, path);
	return 0;
}

static void check_input_options(const struct sp_input_set *inputs, const char *const *usage)
{
	if (sp_input_set__count_stdin(inputs) > 1)
		sp_exit_with_usage(usage, "standard input can be read only once");
	if (inputs->unsymbolized && !sp_input_set__get_binary(inputs))
		sp_exit_with_usage(
			usage,
			"--%s requires one file as --binary, because it does not identify its binary",
			OPTION_UNSYMBOLIZED);
	if (inputs->unsymbolized && (inputs->filter || inputs->reader.event))
		sp_exit_with_usage(usage,
				   "--%s cannot apply to --%s, which has no individual samples",
				   inputs->filter ?: "event", OPTION_UNSYMBOLIZED);
	if (inputs->all && (inputs->binaries.nr || inputs->debug_binary))
		sp_exit_with_usage(usage, "--all excludes --binary and --debug-binary");
	if (inputs->combines && inputs->debug_binary)
		sp_exit_with_usage(usage, "--debug-binary requires a single file as --binary");
}

void sp_run__parse(struct sp_run *run, int argc, const char **argv,
		   struct sp_subcommand_options *options)
{
	struct sp_input_set *inputs = &run->inputs;
	const struct option main_options[] = {
		OPT_CALLBACK(
			'i', "perfdata", inputs, "file",
			"recording or aggregate, - for a pipe; may be repeated (default: perf.data)",
			parse_input),
		{ .type = OPTION_CALLBACK,
		  .long_name = "input",
		  .value = inputs,
		  .argh = "file",
		  .help = "same as -i",
		  .callback = parse_input,
		  .flags = PARSE_OPT_HIDDEN },
		OPT_CALLBACK(
			0, "binary", inputs, "file",
			"a binary or a directory; may be repeated (default: the recorded program)",
			parse_binary),
		OPT_END()
	};
	const struct option summary_options[] = { OPT_STRING(0, "stats-json",
							     &run->report.json_path, "file",
							     "also write the summary as JSON"),
						  OPT_END() };
	const struct option input_options[] = {
		OPT_STRING(0, "debug-binary", &inputs->debug_binary, "file",
			   "the file with the debug info"),
		OPT_GROUP("Multiple inputs"),
		OPT_CALLBACK(0, OPTION_WEIGHTED, inputs, "weight,file",
			     "an input that counts <weight> times", parse_input),
		OPT_CALLBACK(0, OPTION_LIST, inputs, "file",
			     "inputs, one per line: FILE or WEIGHT,FILE", parse_input),
		OPT_GROUP("llvm-profgen's unsymbolized profile"),
		OPT_CALLBACK(0, OPTION_UNSYMBOLIZED, inputs, "file",
			     "read the output of --skip-symbolization; may be repeated",
			     parse_input),
		SP_OPT_BOOL("use-offset", &inputs->use_offset,
			    "addresses are relative to the executable segment (default: 1)"),
		SP_OPT_BOOL("use-first-loadable-segment-as-base", &inputs->from_first_segment,
			    "they are relative to the first loadable segment instead"),
		OPT_END()
	};
	struct sp_option_list list = {};

	*run = (struct sp_run){ .inputs.use_offset = true };
	sp_option_list__add(&list, main_options);
	if (!options->has_no_summary)
		sp_option_list__add(&list, summary_options);
	sp_option_list__add_common(&list, &inputs->reader.jobs);
	sp_option_list__add(&list, options->main);
	sp_session_options__add_options(&list, &inputs->reader);
	sp_option_list__add(&list, input_options);
	sp_vec__for_each(option, &options->advanced)
		sp_vec__push(&list, *option);
	sp_vec__free(&options->advanced);
	if (sp_option_list__parse(&list, argc, argv, options->usage, options->subcommands))
		sp_exit_with_usage(options->usage, "unexpected argument '%s'. Give inputs with -i",
				   argv[0]);

	if (!inputs->files.nr && !inputs->lists.nr)
		sp_input_files__add(&inputs->files, "perf.data", 1);
	inputs->filter = sp_session_options__get_filter(&inputs->reader);
	inputs->reader.unwind.policy = sp_count_policy__get(options->profgen_compat);
	inputs->reader.jobs = sp_resolve_jobs(inputs->reader.jobs);
	check_input_options(inputs, options->usage);
	sp_summary_report__start(&run->report);
}

void sp_run__check_output_names(const char *const *usage, const char *const *names, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		for (size_t j = 0; j < i; j++) {
			if (names[i] && names[j] && sp_output_names_collide(names[i], names[j]))
				sp_exit_with_usage(usage,
						   "two outputs are the same file: '%s' and '%s'",
						   names[j], names[i]);
		}
	}
}

static void protect_inputs(struct sp_output_set *outputs, const struct sp_input_set *inputs)
{
	sp_vec__for_each(file, &inputs->files)
		sp_output_set__protect(outputs, file->path);
	sp_vec__for_each(list, &inputs->lists)
		sp_output_set__protect(outputs, *list);
	sp_vec__for_each(binary, &inputs->merged.binaries)
		sp_output_set__protect(outputs, binary->name);
	sp_vec__for_each(target, &inputs->result.registry.targets) {
		if ((*target)->image)
			sp_output_set__protect(outputs, (*target)->image->path);
	}
	if (inputs->debug_binary)
		sp_output_set__protect(outputs, inputs->debug_binary);
}

int sp_run__read(struct sp_run *run)
{
	struct sp_input_set *inputs = &run->inputs;
	int err = sp_session_options__init(&inputs->reader);

	if (err)
		return err;
	sp_progress__install();
	err = sp_input_set__read(inputs);
	if (err)
		return err;
	sp_stage_timer__end_stage(&run->report.timer, "reading and unwinding");
	protect_inputs(&run->outputs, inputs);
	return sp_sample_stats__check_usable(&inputs->result.stats);
}

static int complete_report(struct sp_run *run)
{
	struct sp_summary_report *report = &run->report;
	const struct sp_input_set *inputs = &run->inputs;
	struct sp_output *output;

	report->events = &inputs->result.events;
	report->samples.stats = &inputs->result.stats;
	sp_input_set__count_samples(inputs, report->samples.samples);
	if (!report->samples.samples[SP_KEPT])
		return sp_error(
			-ENODATA,
			"none of the sampled binaries could be used. Run without -q to see why, or name one with --binary");
	if (!report->json_path)
		return 0;

	output = sp_output_set__open(&run->outputs, report->json_path);
	if (!output)
		return -EIO;
	sp_vec__for_each(file, &inputs->files)
		sp_summary_report__add_input(report, file->path);
	sp_summary_report__write_json(report, output);
	return 0;
}

int sp_run__finish(struct sp_run *run, int err)
{
	if (!err)
		err = complete_report(run);
	if (!err)
		err = sp_output_set__commit(&run->outputs);
	if (!err)
		sp_summary_report__print(&run->report);
	sp_run__exit(run);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

void sp_run__exit(struct sp_run *run)
{
	sp_summary_report__exit(&run->report);
	sp_output_set__exit(&run->outputs);
	sp_input_set__exit(&run->inputs);
	sp_session_options__exit();
}
