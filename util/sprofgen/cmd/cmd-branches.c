// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen branches: list the weights that the compiler will get for each branch. */
#include <errno.h>
#include <signal.h>
#include <subcmd/pager.h>

#include "util/sprofgen/cmd/mispredict-options.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/convert/conversion.h"
#include "util/sprofgen/convert/convert.h"
#include "util/sprofgen/report/branches.h"

/* Symbols are sufficient: without debug info, only the source locations are missing. */
#define BRANCH_LIST_NEEDS \
	(SP_NEEDS_PROGRAM | SP_NEEDS_LINES | SP_NEEDS_RANGES | SP_NEEDS_MISPREDICT_RATIOS)

static int write_branches(struct sp_conversion *conversion, bool as_json)
{
	struct sp_output *output = conversion->outputs[0];
	struct sp_branch_sites sites;
	int err = 0;

	sp_branch_sites__init(&sites, &conversion->mispredicts,
			      !sp_conversion__built_by(conversion, "GNU C"));
	sp_conversion__end_stage(conversion, "branches");
	if (!sites.functions.nr) {
		err = sp_conversion__skip(
			conversion,
			"no sampled range of %s is in a known function. Use --debug-binary if it is stripped, or record for longer",
			conversion->target->image->path);
		goto out;
	}

	if (!as_json && !strcmp(output->name, "-"))
		setup_pager();
	/* A reader that exits early is not an error, and must not discard the other outputs. */
	signal(SIGPIPE, SIG_IGN);
	if (as_json)
		sp_write_branch_json(output, &sites);
	else
		sp_write_branch_table(output, &sites);
	sp_output__write_buffer(output);
	if (output->err == EPIPE)
		output->err = 0;
out:
	sp_branch_sites__exit(&sites);
	return err;
}

static int write_table(struct sp_conversion *conversion)
{
	return write_branches(conversion, /*as_json=*/false);
}

static int write_json(struct sp_conversion *conversion)
{
	return write_branches(conversion, /*as_json=*/true);
}

static const struct sp_format table_format = {
	.name = "table",
	.needs = BRANCH_LIST_NEEDS,
	.write = write_table,
};

static const struct sp_format json_format = {
	.name = "json",
	.needs = BRANCH_LIST_NEEDS,
	.write = write_json,
};

int sp_cmd_branches(int argc, const char **argv)
{
	static const char *const usage[] = { "perf sprofgen branches [<options>]", NULL };
	struct sp_convert_config config = {};
	bool as_json = false;
	const struct option main_options[] = {
		OPT_STRING('o', "output", &config.output, "file",
			   "output (default: standard output)"),
		OPT_BOOLEAN(0, "json", &as_json, "write JSON instead of a table"), OPT_END()
	};
	struct sp_subcommand_options options = { .usage = usage, .main = main_options };
	struct sp_run run;
	int err;

	sp_mispredict_options__add(&options.advanced, &config.mispredict);
	sp_run__parse(&run, argc, argv, &options);
	if (run.inputs.combines)
		sp_exit_with_usage(usage, "branches requires a single file as --binary");
	config.output = config.output ?: "-";
	config.format = as_json ? &json_format : &table_format;
	sp_mispredict_options__check(&config, &run, usage);
	sp_convert_config__setup_reader(&config, &run.inputs.reader);

	err = sp_run__read(&run);
	if (!err)
		err = sp_convert(&config, &run.inputs, &run.outputs, &run.report);
	return sp_run__finish(&run, err);
}
