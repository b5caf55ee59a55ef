/* SPDX-License-Identifier: GPL-2.0 */
/* The driver, which converts the selected binaries to the outputs of one format. */
#ifndef __SPROFGEN_CONVERT_CONVERT_H
#define __SPROFGEN_CONVERT_CONVERT_H

#include "util/sprofgen/convert/conversion.h"

/* Makes @reader omit what the format does not need, and copies its number of jobs to @config. */
void sp_convert_config__setup_reader(struct sp_convert_config *config,
				     struct sp_reader_config *reader);

/**
 * sp_convert() - select the binaries, and write the outputs of each, or one for all
 * @config: the format and its options
 * @inputs: after sp_input_set__read(); the conversion consumes its counts
 * @outputs: receives the files, which the caller must commit
 * @report: receives a summary for each converted binary
 *
 * Return: 0, even if --all skipped binaries, or a negative errno with a message.
 */
int sp_convert(const struct sp_convert_config *config, struct sp_input_set *inputs,
	       struct sp_output_set *outputs, struct sp_summary_report *report);

/* The steps of sp_convert() for one binary, for a caller that writes no profile. */
void sp_conversion__init(struct sp_conversion *conversion, const struct sp_convert_config *config,
			 struct sp_input_set *inputs, struct sp_output_set *outputs,
			 struct sp_summary_report *report, struct sp_target *target);
/* Runs the stages that the format needs before it can write. Returns as any stage does. */
int sp_conversion__run_stages(struct sp_conversion *conversion);
void sp_conversion__exit(struct sp_conversion *conversion);

#endif /* __SPROFGEN_CONVERT_CONVERT_H */
