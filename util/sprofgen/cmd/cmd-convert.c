// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen without a subcommand: convert recordings to compiler profiles. */
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/mispredict-options.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/convert/convert.h"
#include "util/sprofgen/convert/format.h"
#include "util/sprofgen/profile/summary.h"

#define MAX_PERCENTILE 1000000
#define MAX_GCOV_VERSION 3

#define FORMAT_NAMES "extbinary|text|gcc|bolt|propeller"

static const struct sp_format *const formats[] = {
	&sp_format_extbinary,
	&sp_format_text,
	&sp_format_gcc,
	&sp_format_bolt,
	&sp_format_propeller,
};

static int parse_format(const struct option *option, const char *name, int unset)
{
	if (unset)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(name, formats[i]->name)) {
			*(const struct sp_format **)option->value = formats[i];
			return 0;
		}
	}
	return sp_error(-1, "invalid --format=%s: must be one of " FORMAT_NAMES, name);
}

static void check_values(const struct sp_convert_config *config, const char *const *usage)
{
	if (!config->gen.cold_depth)
		sp_exit_with_usage(usage,
				   "invalid --csprof-max-cold-context-depth=0: must be at least 1");
	if (config->density_percentile > MAX_PERCENTILE)
		sp_exit_with_usage(usage,
				   "invalid --profile-density-cutoff-hot=%u: must be at most %u",
				   config->density_percentile, MAX_PERCENTILE);
	if (config->gcov_version > MAX_GCOV_VERSION)
		sp_exit_with_usage(
			usage,
			"invalid --gcov-version=%u: must be 1 (up to GCC 11), 2 (GCC 12 to 15) or 3 (GCC 16)",
			config->gcov_version);
}

static void check_combinations(const struct sp_convert_config *config, const struct sp_run *run,
			       const char *const *usage)
{
	const struct sp_format *format = config->format;

	if (config->output && !strcmp(config->output, "-")) {
		if (run->inputs.all)
			sp_exit_with_usage(usage,
					   "--all writes several files, so -o must be a directory");
		if (sp_format__count_outputs(format) > 1)
			sp_exit_with_usage(
				usage, "--format=%s writes several files, so -o must be a prefix",
				format->name);
	}
	if (run->inputs.combines && !(format->needs & SP_NEEDS_PROFILE))
		sp_exit_with_usage(
			usage,
			"the %s format describes one binary, so it requires a single file as --binary. --all writes a file for each binary",
			format->name);
	if (config->gcov_version && !(format->accepts & SP_ACCEPTS_GCOV_VERSION))
		sp_exit_with_usage(usage, "--gcov-version requires --format=gcc");
	sp_mispredict_options__check(config, run, usage);
	if (sp_mispredict_config__has_outputs(&config->mispredict) &&
	    !(format->accepts & SP_ACCEPTS_MISPREDICT_OUTPUTS))
		sp_exit_with_usage(
			usage,
			"--mispredict-output and --unpredictable-output are for clang, so they require --format=extbinary or text");
	if (config->check_consistency && !(format->accepts & SP_ACCEPTS_CONSISTENCY_REPORT))
		sp_exit_with_usage(usage,
				   "--consistency-report requires --format=extbinary or text");
}

static void parse_command_line(struct sp_run *run, struct sp_convert_config *config, int argc,
			       const char **argv, struct sp_subcommand_options *options)
{
	struct sp_gen_config *gen = &config->gen;
	bool merge_was_set = false, unsymbolized = false;
	const struct option main_options[] = {
		OPT_STRING('o', "output", &config->output, "file",
			   "output, - for stdout, a directory with --all (default: <binary>.prof)"),
		OPT_BOOLEAN(0, "all", &run->inputs.all, "write a profile for every sampled binary"),
		OPT_CALLBACK(0, "format", &config->format, FORMAT_NAMES,
			     "the format of the profile (default: extbinary)", parse_format),
		OPT_END()
	};
	const struct option advanced_options[] = {
		OPT_GROUP("Kind of profile"),
		SP_OPT_BOOL("ignore-stack-samples", &run->inputs.reader.unwind.ignore_stacks,
			    "write a flat profile, without contexts"),
		SP_OPT_BOOL("use-dwarf-correlation", &config->by_lines,
			    "count by line even if there are probes"),
		SP_OPT_BOOL("profgen-compat", &options->profgen_compat,
			    "drop and weight samples as llvm-profgen does"),
		SP_OPT_BOOL("trim-cold-profile", &gen->trim_cold, "omit cold functions"),
		OPT_UINTEGER(0, "profile-density-threshold", &config->min_density,
			     "recommend more samples below this density (default: 50)"),
		OPT_UINTEGER(
			0, "profile-density-cutoff-hot", &config->density_percentile,
			"millionths of the samples to compute density from (default: 990000)"),
		OPT_BOOLEAN(0, "consistency-report", &config->check_consistency,
			    "report violations of flow conservation after each stage"),
		OPT_GROUP("Calling contexts"),
		SP_OPT_BOOL("csspgo-preinliner", &gen->preinline,
			    "keep only contexts worth inlining (default: 1)"),
		SP_OPT_BOOL("gen-cs-nested-profile", &gen->nest,
			    "write contexts as inlinees (default: 1)"),
		SP_OPT_BOOL("infer-missing-frames", &gen->infer_tail_calls,
			    "restore tail callers (default: 1)"),
		SP_OPT_BOOL_SET("csprof-merge-cold-context", &gen->merge_cold, &merge_was_set,
				"merge cold contexts (default: 1 without the pre-inliner)"),
		OPT_UINTEGER(0, "csprof-max-cold-context-depth", &gen->cold_depth,
			     "frames that merging keeps (default: 1)"),
		OPT_INTEGER(0, "csprof-max-context-depth", &gen->max_depth,
			    "callers to keep (default: -1, all)"),
		OPT_INTEGER(0, "csprof-max-unsymbolized-context-depth", &gen->max_call_depth,
			    "callers to keep, not counting inlined ones (default: -1, all)"),
		OPT_INTEGER(0, "compress-recursion", &gen->max_recursion,
			    "the longest cycle of frames to collapse (default: -1, any)"),
		OPT_GROUP("The extbinary format"),
		SP_OPT_BOOL("use-md5", &config->extbinary.use_md5, "write hashes instead of names"),
		SP_OPT_BOOL("compress-all-sections", &config->extbinary.compress,
			    "compress with zlib"),
		SP_OPT_BOOL("populate-profile-symbol-list", &config->list_symbols,
			    "list all functions, so that unsampled ones are known to be cold"),
		OPT_GROUP("Other formats"),
		OPT_UINTEGER(0, "gcov-version", &config->gcov_version,
			     "of --format=gcc (default: that of the GCC that built the binary)"),
		SP_OPT_BOOL("skip-symbolization", &unsymbolized,
			    "write llvm-profgen's counts by address"),
		OPT_END()
	};

	options->main = main_options;
	sp_option_list__add(&options->advanced, advanced_options);
	sp_mispredict_options__add(&options->advanced, &config->mispredict);
	sp_run__parse(run, argc, argv, options);
	options->main = NULL;
	if (unsymbolized)
		config->format = &sp_format_unsymbolized;
	if (!merge_was_set)
		gen->merge_cold = !gen->preinline;
	check_values(config, options->usage);
	check_combinations(config, run, options->usage);
}

int sp_cmd_convert(int argc, const char **argv, const char *const *usage,
		   const char *const *subcommands)
{
	struct sp_subcommand_options options = { .usage = usage, .subcommands = subcommands };
	struct sp_convert_config config = {
		.format = formats[0],
		.gen = {
			.max_recursion = -1,
			.max_depth = -1,
			.max_call_depth = -1,
			.cold_depth = 1,
			.infer_tail_calls = true,
			.preinline = true,
			.nest = true,
		},
		.density_percentile = SP_CUTOFF_HOT,
		.min_density = 50,
	};
	struct sp_run run;
	int err;

	parse_command_line(&run, &config, argc, argv, &options);
	sp_convert_config__setup_reader(&config, &run.inputs.reader);
	err = sp_run__read(&run);
	if (!err)
		err = sp_convert(&config, &run.inputs, &run.outputs, &run.report);
	return sp_run__finish(&run, err);
}
