/* SPDX-License-Identifier: GPL-2.0 */
/* The summary of a run: printed to standard error, and written as JSON for --stats-json. */
#ifndef __SPROFGEN_REPORT_SUMMARY_REPORT_H
#define __SPROFGEN_REPORT_SUMMARY_REPORT_H

#include "util/sprofgen/analysis/consistency.h"
#include "util/sprofgen/base/stage-timer.h"
#include "util/sprofgen/report/output-summary.h"
#include "util/sprofgen/report/sample-summary.h"

/**
 * struct sp_summary_report - what a run has read and written
 * @json_path: --stats-json, or NULL
 * @timer: the duration of each stage
 * @events: the events that the counts belong to; not owned
 * @samples: the numbers of used and dropped samples
 * @outputs: a summary for each binary that has an output
 * @stale_outputs: with --all, the profiles in the output directory that the run did not write
 * @json: the object for --stats-json; a subcommand may add members
 */
struct sp_summary_report {
	const char *json_path;
	struct sp_stage_timer timer;
	const struct sp_string_pool *events;
	struct sp_sample_summary samples;
	DECLARE_VEC(struct sp_output_summary) outputs;
	struct sp_text_lines stale_outputs;
	struct json_object *json;
};

/* Starts the timer. @report must be zeroed, apart from its json_path. */
void sp_summary_report__start(struct sp_summary_report *report);
void sp_summary_report__exit(struct sp_summary_report *report);

void sp_summary_report__add_input(struct sp_summary_report *report, const char *path);
/* Prints the results of @consistency, if it has any, and adds them to the JSON object. */
void sp_summary_report__add_consistency(struct sp_summary_report *report,
					const struct sp_consistency *consistency);

/* These two require @report->events and @report->samples. */
void sp_summary_report__write_json(struct sp_summary_report *report, struct sp_output *output);
void sp_summary_report__print(const struct sp_summary_report *report);

#endif /* __SPROFGEN_REPORT_SUMMARY_REPORT_H */
