// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/profile-report.h"

#include <stdarg.h>

#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/base/message.h"

#define JSON_FLAGS (JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

void sp_print_line(const char *fmt, ...)
{
	va_list args;
	char *line;

	va_start(args, fmt);
	if (vasprintf(&line, fmt, args) < 0)
		line = NULL;
	va_end(args);
	sp_fputs_escaped(line ?: "(out of memory)", stdout);
	putchar('\n');
	free(line);
}

char *sp_profile_report__format_name(const struct sp_profile_report *report, const char *name)
{
	return report->demangle ? sp_demangle(name) : sp_strdup(name);
}

bool sp_profile_report__begin_row(struct sp_profile_report *report, double share)
{
	if ((report->max_rows && report->nr_rows >= report->max_rows) ||
	    100 * share < report->percent_limit)
		return false;
	report->nr_rows++;
	return true;
}

void sp_profile_report__begin_json(struct json_object *members)
{
	struct json_object_iterator member = json_object_iter_begin(members);
	struct json_object_iterator end = json_object_iter_end(members);

	puts("{");
	for (; !json_object_iter_equal(&member, &end); json_object_iter_next(&member))
		printf("  \"%s\": %s,\n", json_object_iter_peek_name(&member),
		       json_object_to_json_string_ext(json_object_iter_peek_value(&member),
						      JSON_FLAGS));
	fputs("  \"functions\": [", stdout);
	json_object_put(members);
}

struct json_object *sp_profile_report__new_element(const char *name)
{
	struct json_object *element = json_object_new_object();
	char *demangled = sp_demangle(name);

	sp_json__add_string(element, "name", name);
	sp_json__add_string(element, "demangled_name", demangled);
	free(demangled);
	return element;
}

void sp_profile_report__print_element(const struct sp_profile_report *report,
				      struct json_object *element)
{
	fputs(report->nr_rows > 1 ? ",\n    " : "\n    ", stdout);
	fputs(json_object_to_json_string_ext(element, JSON_FLAGS), stdout);
	json_object_put(element);
}

void sp_profile_report__end_json(void)
{
	puts("\n  ]\n}");
}
