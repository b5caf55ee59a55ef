// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/mispredict-options.h"

void sp_mispredict_options__add(struct sp_option_list *list, struct sp_mispredict_config *config)
{
	const struct option options[] = {
		OPT_GROUP("Mispredictions"),
		OPT_STRING(0, "mispredict-output", &config->profile_path, "file",
			   "also write a profile of mispredictions, by line"),
		OPT_STRING(0, "unpredictable-output", &config->unpredictable_path, "file",
			   "also write the unpredictable branches, for the clang plugin"),
		OPT_CALLBACK(
			0, "unpredictable-min-ratio", &config->rule.min_ratio, "ratio",
			"mispredictions per execution of an unpredictable branch (default: 0.2)",
			sp_parse_positive_option),
		OPT_CALLBACK(0, "unpredictable-factor", &config->rule.factor, "factor",
			     "multiply mispredictions by this first (default: 1)",
			     sp_parse_positive_option),
		OPT_END()
	};

	*config = (struct sp_mispredict_config){ .rule = { .min_ratio = 0.2, .factor = 1 } };
	sp_option_list__add(list, options);
}

void sp_mispredict_options__check(const struct sp_convert_config *config, const struct sp_run *run,
				  const char *const *usage)
{
	const char *const names[] = {
		config->output,
		config->mispredict.profile_path,
		config->mispredict.unpredictable_path,
		run->report.json_path,
	};

	if ((run->inputs.all || run->inputs.combines) &&
	    sp_mispredict_config__has_outputs(&config->mispredict))
		sp_exit_with_usage(
			usage,
			"--mispredict-output and --unpredictable-output are for one binary, so they exclude --all and several binaries");
	sp_run__check_output_names(usage, names, ARRAY_SIZE(names));
}
