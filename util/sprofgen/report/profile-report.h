/* SPDX-License-Identifier: GPL-2.0 */
/* The reports on stored profiles. They print a table or JSON to standard output. */
#ifndef __SPROFGEN_REPORT_PROFILE_REPORT_H
#define __SPROFGEN_REPORT_PROFILE_REPORT_H

#include "util/sprofgen/analysis/function-listing.h"
#include "util/sprofgen/analysis/profile-diff.h"
#include "util/sprofgen/analysis/staleness.h"
#include "util/sprofgen/report/json.h"

/**
 * struct sp_profile_report - The options and the state of a report.
 * @as_json: Print JSON instead of a table.
 * @demangle: Demangle the names in a table. JSON has both forms.
 * @max_rows: The maximum number of functions to list, or 0 for all.
 * @percent_limit: Omit the functions that have less than this percentage.
 * @nr_rows: The number of functions listed so far.
 */
struct sp_profile_report {
	bool as_json, demangle;
	unsigned int max_rows;
	double percent_limit;
	size_t nr_rows;
};

/* Prints the text, with control characters escaped, and a newline. */
void sp_print_line(const char *fmt, ...) __printf(1, 2);
/* Returns @name as a table shows it. The caller frees it. */
char *sp_profile_report__format_name(const struct sp_profile_report *report, const char *name);
/* Returns whether the limits allow another row, for a function with @share. Counts the row. */
bool sp_profile_report__begin_row(struct sp_profile_report *report, double share);

/*
 * The JSON of a report is one object, whose last member is the array "functions". It is printed one
 * element at a time, to bound the memory. These functions free @members and @element.
 */
void sp_profile_report__begin_json(struct json_object *members);
/* Returns an element with the name of a function. */
struct json_object *sp_profile_report__new_element(const char *name);
/* Returns an element with the name and the samples of the function @name. */
struct json_object *sp_function_index__new_element(const struct sp_function_index *index, u32 name);
void sp_profile_report__print_element(const struct sp_profile_report *report,
				      struct json_object *element);
void sp_profile_report__end_json(void);

/*
 * Each of the following prints the rows of a table, with their headings, or the elements of
 * "functions".
 */
void sp_print_hottest_functions(struct sp_profile_report *report,
				const struct sp_function_index *index);
/* @source is the source file of the function, or NULL to list only the locations. */
void sp_print_function_listing(struct sp_profile_report *report,
			       const struct sp_function_index *index,
			       const struct sp_function_listing *listing, FILE *source);
void sp_print_profile_diff(struct sp_profile_report *report, const struct sp_profile_diff *diff,
			   const struct sp_string_pool *names);
void sp_print_stale_functions(struct sp_profile_report *report,
			      const struct sp_staleness *staleness,
			      const struct sp_string_pool *binary_names);

/* Prints a line "caller;callee SAMPLES" for each instance, as flame graph tools read them. */
void sp_print_folded_stacks(const struct sp_profile_report *report,
			    const struct sp_function_index *index);

#endif /* __SPROFGEN_REPORT_PROFILE_REPORT_H */
