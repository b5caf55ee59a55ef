/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The life cycle of a subcommand that reads recordings: sp_run__parse(), sp_run__read(), the
 * subcommand's own work, and sp_run__finish(). Only files in cmd/ include this header.
 */
#ifndef __SPROFGEN_CMD_RUN_H
#define __SPROFGEN_CMD_RUN_H

#include "util/sprofgen/cmd/options.h"
#include "util/sprofgen/convert/output-set.h"
#include "util/sprofgen/input/input-set.h"
#include "util/sprofgen/report/summary-report.h"

/**
 * struct sp_run - the owner of the state of one invocation
 * @inputs: the input files, and the counts that were read from them
 * @outputs: the files that are being written
 * @report: the summary
 */
struct sp_run {
	struct sp_input_set inputs;
	struct sp_output_set outputs;
	struct sp_summary_report report;
};

/**
 * struct sp_subcommand_options - the options of a subcommand, apart from those for its inputs
 * @usage: the usage lines, ending with NULL
 * @subcommands: the names that shell completion offers, ending with NULL, or NULL
 * @main: the options on the first screen of -h, ending with OPT_END()
 * @advanced: the groups of options at the end of -h; sp_run__parse() frees the list
 * @has_no_summary: the subcommand does not accept --stats-json
 * @profgen_compat: the value of --profgen-compat, for a subcommand that has this option
 */
struct sp_subcommand_options {
	const char *const *usage;
	const char *const *subcommands;
	const struct option *main;
	struct sp_option_list advanced;
	bool has_no_summary;
	bool profgen_compat;
};

/* Initializes @run from the command line. Exits with status 129 on a usage error. */
void sp_run__parse(struct sp_run *run, int argc, const char **argv,
		   struct sp_subcommand_options *options);
/* Exits with status 129 if two of the @nr output paths in @names are one file. Skips NULL. */
void sp_run__check_output_names(const char *const *usage, const char *const *names, size_t nr);

/* Reads all inputs. Returns a negative errno, with a message. */
int sp_run__read(struct sp_run *run);

/* If @err is 0, commits the outputs and prints the summary. Frees @run; returns the exit status. */
int sp_run__finish(struct sp_run *run, int err);
/* Frees @run, and discards uncommitted outputs, for a subcommand that has no summary. */
void sp_run__exit(struct sp_run *run);

#endif /* __SPROFGEN_CMD_RUN_H */
