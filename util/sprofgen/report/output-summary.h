/* SPDX-License-Identifier: GPL-2.0 */
/* What was written for one binary, for the summary and for --stats-json. */
#ifndef __SPROFGEN_REPORT_OUTPUT_SUMMARY_H
#define __SPROFGEN_REPORT_OUTPUT_SUMMARY_H

#include "util/sprofgen/counts/target.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/report/json.h"

/* Strings that the vector owns. */
DEFINE_VEC(sp_text_lines, char *);

void sp_text_lines__exit(struct sp_text_lines *lines);

/**
 * struct sp_output_summary - the output for one binary
 * @target: the binary
 * @output: the name of the output, as the user gave it; not owned
 * @quoted_path: its absolute path, quoted for a shell, for use in @next_commands
 * @format: the name of the format
 * @mode: the key of the counts: "probe", "line" or "address"
 * @contexts: whether the counts are context-sensitive
 * @nr_functions: the number of functions, or 0 if the format has none
 * @density: the profile density, in samples per location
 * @ranges: how many range executions were counted, invalid and unattributed
 * @notes: warnings and advice
 * @next_commands: how to use the output, one line for each tool
 * @json: further members of the JSON object, or NULL
 */
struct sp_output_summary {
	const struct sp_target *target;
	const char *output;
	char *quoted_path;
	const char *format, *mode;
	bool contexts;
	u64 nr_functions;
	double density;
	struct sp_range_totals ranges;
	struct sp_text_lines notes, next_commands;
	struct json_object *json;
};

#define sp_output_summary__add_note(summary, ...) \
	sp_vec__push(&(summary)->notes, sp_asprintf(__VA_ARGS__))
#define sp_output_summary__add_next(summary, ...) \
	sp_vec__push(&(summary)->next_commands, sp_asprintf(__VA_ARGS__))

/* Sets @summary->output and @summary->quoted_path. @name must outlive @summary. */
void sp_output_summary__set_output(struct sp_output_summary *summary, const char *name);
/* Returns @summary->json, which it creates on first use. */
struct json_object *sp_output_summary__get_json(struct sp_output_summary *summary);

void sp_output_summary__print(const struct sp_output_summary *summary);
/* The caller owns the result. */
struct json_object *sp_output_summary__to_json(const struct sp_output_summary *summary);
void sp_output_summary__exit(struct sp_output_summary *summary);

#endif /* __SPROFGEN_REPORT_OUTPUT_SUMMARY_H */
