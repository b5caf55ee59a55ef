// SPDX-License-Identifier: GPL-2.0
/* The report of show --function: the counts of one function, by location or beside its source. */
#include <inttypes.h>

#include "util/sprofgen/report/profile-report.h"

#define TAB_WIDTH 8

/* Reads a line into @text, with tabs expanded. At the end of @source, the line is empty. */
static void read_source_line(struct sp_buffer *text, FILE *source)
{
	int c;

	text->nr = 0;
	while ((c = getc_unlocked(source)) != EOF && c != '\n') {
		if (c == '\t') {
			size_t width = TAB_WIDTH - text->nr % TAB_WIDTH;

			memset(sp_vec__extend(text, width), ' ', width);
		} else if (c != '\r') {
			sp_vec__push(text, c);
		}
	}
	sp_vec__push(text, 0);
}

/* Prints the lines, or appends them to the JSON array @lines if that is not NULL. */
static void list_source(const struct sp_function_listing *listing, FILE *source,
			struct json_object *lines)
{
	struct sp_buffer text = {};
	u32 number = 1;

	for (; number < listing->first_line && !feof(source) && !ferror(source); number++)
		read_source_line(&text, source);
	number = listing->first_line;
	sp_vec__for_each(line, &listing->line_counts) {
		read_source_line(&text, source);
		if (lines) {
			struct json_object *object =
				sp_json__append(lines, json_object_new_object());

			sp_json__add_count(object, "line", number);
			sp_json__add(object, "count",
				     line->has_count ? json_object_new_uint64(line->count) : NULL);
			sp_json__add_string(object, "text", (const char *)text.v);
		} else if (line->has_count) {
			sp_print_line("%14" PRIu64 " %6u  %s", line->count, number, text.v);
		} else {
			sp_print_line("%14s %6u  %s", "", number, text.v);
		}
		number++;
	}
	sp_vec__free(&text);
}

static void print_location(const struct sp_profile_report *report, const struct sp_profile *profile,
			   const struct sp_listed_location *listed)
{
	char *callee = sp_profile_report__format_name(
		report, sp_string_pool__get(profile->names, listed->location.callee));
	struct sp_buffer location = {};

	sp_buffer__append_location(&location, listed->location.line,
				   listed->location.discriminator);
	sp_vec__push(&location, 0);
	if (listed->has_count)
		sp_print_line("%14" PRIu64 " %8s%s%s", listed->count, location.v,
			      *callee ? "  calls " : "", callee);
	if (listed->inlined_samples)
		sp_print_line("%14s %8s  inlines %s, with %" PRIu64 " samples", "", location.v,
			      callee, listed->inlined_samples);
	sp_vec__free(&location);
	free(callee);
}

static struct json_object *new_location(const struct sp_profile *profile,
					const struct sp_listed_location *listed)
{
	struct json_object *object = json_object_new_object();

	sp_json__add_count(object, profile->by_probes ? "probe" : "offset", listed->location.line);
	sp_json__add_count(object, "discriminator", listed->location.discriminator);
	if (listed->location.callee) {
		sp_json__add_string(object, "callee",
				    sp_string_pool__get(profile->names, listed->location.callee));
		sp_json__add_count(object, "inlined_samples", listed->inlined_samples);
	}
	sp_json__add(object, "count",
		     listed->has_count ? json_object_new_uint64(listed->count) : NULL);
	return object;
}

static void print_json(const struct sp_profile_report *report,
		       const struct sp_function_index *index,
		       const struct sp_function_listing *listing, FILE *source)
{
	struct json_object *element = sp_function_index__new_element(index, listing->name);
	struct json_object *locations = sp_json__add(element, "locations", json_object_new_array());

	sp_vec__for_each(listed, &listing->locations)
		sp_json__append(locations, new_location(index->profile, listed));
	if (source) {
		sp_json__add_string(element, "file", listing->file);
		list_source(listing, source,
			    sp_json__add(element, "lines", json_object_new_array()));
	}
	sp_profile_report__print_element(report, element);
}

void sp_print_function_listing(struct sp_profile_report *report,
			       const struct sp_function_index *index,
			       const struct sp_function_listing *listing, FILE *source)
{
	const struct sp_indexed_function *function = &index->functions[listing->name];
	double share = sp_function_index__get_share(index, function->samples);
	char *label;

	if (!sp_profile_report__begin_row(report, share))
		return;
	if (report->as_json) {
		print_json(report, index, listing, source);
		return;
	}
	label = sp_profile_report__format_name(report, sp_string_pool__get(index->profile->names,
									   listing->name));
	if (report->nr_rows > 1)
		sp_print_line("#");
	sp_print_line("# %s: %.2f%% of the samples, in %u instance%s", label, 100 * share,
		      function->nr_instances, function->nr_instances == 1 ? "" : "s");
	free(label);
	if (source) {
		sp_print_line("#%13s %6s  %s", "Count", "Line", listing->file);
		list_source(listing, source, NULL);
		return;
	}
	sp_print_line("#%13s %8s", "Count", index->profile->by_probes ? "Probe" : "Offset");
	sp_vec__for_each(listed, &listing->locations)
		print_location(report, index->profile, listed);
}
