/* SPDX-License-Identifier: GPL-2.0 */
/* The state of one binary's conversion, which the stages and the output formats share. */
#ifndef __SPROFGEN_CONVERT_CONVERSION_H
#define __SPROFGEN_CONVERT_CONVERSION_H

#include "util/sprofgen/analysis/consistency.h"
#include "util/sprofgen/convert/format.h"
#include "util/sprofgen/convert/output-set.h"
#include "util/sprofgen/gen/generate.h"
#include "util/sprofgen/input/targets.h"
#include "util/sprofgen/report/summary-report.h"

/**
 * struct sp_conversion - the conversion of one binary
 * @config: the options
 * @inputs: the inputs of the run, with the counting policy and the events
 * @output_set: the outputs of the run
 * @report: the summary of the run
 * @target: the binary and its counts
 * @needs: the format's needs for this binary, a mask of enum sp_format_needs
 * @has_callchains: the counts had contexts before the stages consumed them
 * @gen: a copy of @config->gen, with the policy
 * @request: what to load into @program
 * @program: valid with SP_NEEDS_PROGRAM or SP_NEEDS_DEBUG_INFO
 * @profile: valid with SP_NEEDS_PROFILE
 * @mispredicts: valid with SP_NEEDS_MISPREDICT_RATIOS
 * @observer: receives the end of each stage of profile generation
 * @consistency: the results for --consistency-report
 * @outputs: an open output for each of the format's suffixes, owned by @output_set
 * @summary: moves to @report if the conversion succeeds
 * @format_data: owned by the format
 */
struct sp_conversion {
	const struct sp_convert_config *config;
	struct sp_input_set *inputs;
	struct sp_output_set *output_set;
	struct sp_summary_report *report;
	struct sp_target *target;
	unsigned int needs;
	bool has_callchains;

	struct sp_gen_config gen;
	struct sp_program_request request;
	struct sp_program program;
	struct sp_profile profile;
	struct sp_mispredicts mispredicts;
	struct sp_stage_observer observer;
	struct sp_consistency consistency;

	struct sp_output *outputs[SP_MAX_FORMAT_OUTPUTS];
	struct sp_output_summary summary;
	void *format_data;
};

/* A stage returns 0 to continue, a negative errno to fail, or this to go to the next binary. */
#define SP_SKIPPED 1

/* Prints why the binary gets no output. Evaluates to the value that the stage must return. */
#define sp_conversion__skip(conversion, ...)						\
	(sp_input_set__skip_target((conversion)->inputs, (conversion)->target, __VA_ARGS__) ?: \
	 SP_SKIPPED)

/* Charges the time since the end of the previous stage to @stage, which is not copied. */
static inline void sp_conversion__end_stage(struct sp_conversion *conversion, const char *stage)
{
	sp_stage_timer__end_stage(&conversion->report->timer, stage);
}

/*
 * Sets the files and the sampled pcs of @conversion->request, for a format that does not need the
 * program. Returns 0, or a negative errno with a message.
 */
int sp_conversion__open_files(struct sp_conversion *conversion);
/* Loads @conversion->program as @conversion->needs specifies. Returns as any stage does. */
int sp_conversion__load(struct sp_conversion *conversion);
/* Frees the program, whether or not it was loaded. */
void sp_conversion__unload(struct sp_conversion *conversion);

/* Whether the DW_AT_producer of some sampled code contains @compiler. */
bool sp_conversion__built_by(const struct sp_conversion *conversion, const char *compiler);

#endif /* __SPROFGEN_CONVERT_CONVERSION_H */
