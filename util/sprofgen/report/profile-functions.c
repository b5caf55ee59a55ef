// SPDX-License-Identifier: GPL-2.0
/* The reports of show and diff that list all functions. */
#include <inttypes.h>
#include <math.h>

#include "util/sprofgen/report/display-names.h"
#include "util/sprofgen/report/profile-report.h"

struct json_object *sp_function_index__new_element(const struct sp_function_index *index, u32 name)
{
	const struct sp_indexed_function *function = &index->functions[name];
	struct json_object *element =
		sp_profile_report__new_element(sp_string_pool__get(index->profile->names, name));

	sp_json__add(element, "share",
		     sp_json__new_double(sp_function_index__get_share(index, function->samples)));
	sp_json__add_count(element, "samples", function->samples);
	sp_json__add_count(element, "total_samples", function->total_samples);
	sp_json__add_count(element, "head_samples", function->head_samples);
	sp_json__add_count(element, "instances", function->nr_instances);
	return element;
}

static void print_function_row(const struct sp_profile_report *report, const char *name,
			       const struct sp_indexed_function *function, double share)
{
	char *label = sp_profile_report__format_name(report, name);

	sp_print_line("%8.2f%% %14" PRIu64 " %14" PRIu64 " %12" PRIu64 " %9u  %s", 100 * share,
		      function->samples, function->total_samples, function->head_samples,
		      function->nr_instances, label);
	free(label);
}

void sp_print_hottest_functions(struct sp_profile_report *report,
				const struct sp_function_index *index)
{
	struct sp_entries sorted = {};

	for (u32 name = 1; name < index->nr_names; name++) {
		if (index->functions[name].nr_instances)
			sp_vec__push(&sorted,
				     { .key = index->functions[name].samples, .value = name });
	}
	sp_sort_names_by_key(&sorted, index->profile->names);
	if (!report->as_json)
		sp_print_line("#%8s %14s %14s %12s %9s  %s", "Share", "Samples", "Total", "Head",
			      "Instances", "Function");
	sp_vec__for_each(entry, &sorted) {
		double share = sp_function_index__get_share(index, entry->key);

		if (!sp_profile_report__begin_row(report, share))
			break;
		if (report->as_json)
			sp_profile_report__print_element(
				report, sp_function_index__new_element(index, entry->value));
		else
			print_function_row(report,
					   sp_string_pool__get(index->profile->names, entry->value),
					   &index->functions[entry->value], share);
	}
	sp_vec__free(&sorted);
}

static void print_function_diff(const struct sp_profile_report *report, const char *name,
				const struct sp_function_diff *function)
{
	double change = sp_function_diff__get_change(function);
	struct json_object *element;

	if (!report->as_json) {
		char *label = sp_profile_report__format_name(report, name);

		sp_print_line("%+8.2f%% %8.2f%% %8.2f%%  %s", 100 * change,
			      100 * function->shares[SP_DIFF_OLD],
			      100 * function->shares[SP_DIFF_NEW], label);
		free(label);
		return;
	}
	element = sp_profile_report__new_element(name);
	sp_json__add(element, "change", sp_json__new_double(change));
	sp_json__add(element, "old_share", sp_json__new_double(function->shares[SP_DIFF_OLD]));
	sp_json__add(element, "new_share", sp_json__new_double(function->shares[SP_DIFF_NEW]));
	sp_json__add_count(element, "old_samples", function->samples[SP_DIFF_OLD]);
	sp_json__add_count(element, "new_samples", function->samples[SP_DIFF_NEW]);
	sp_profile_report__print_element(report, element);
}

void sp_print_profile_diff(struct sp_profile_report *report, const struct sp_profile_diff *diff,
			   const struct sp_string_pool *names)
{
	if (!report->as_json)
		sp_print_line("#%8s %9s %9s  %s", "Change", "Old", "New", "Function");
	sp_vec__for_each(function, &diff->functions) {
		if (!sp_profile_report__begin_row(report,
						  fabs(sp_function_diff__get_change(function))))
			break;
		print_function_diff(report, sp_string_pool__get(names, function->name), function);
	}
}

struct stack_printer {
	const struct sp_function_index *index;
	struct sp_display_names labels;
	unsigned int style;
	struct sp_buffer stack;
};

static void print_stacks(struct stack_printer *printer, u32 node)
{
	const struct sp_profile *profile = printer->index->profile;
	struct sp_buffer *stack = &printer->stack;
	size_t start = stack->nr, end;

	sp_buffer__append_str(stack, sp_display_names__get(&printer->labels,
							   sp_profile__get_name(profile, node),
							   printer->style));
	end = stack->nr;
	/* The format has no quoting, and a Rust array type has a semicolon. */
	for (u8 *c = stack->v + start; (c = memchr(c, ';', stack->v + end - c));)
		*c = ',';
	if (printer->index->node_samples[node]) {
		sp_vec__push(stack, ' ');
		sp_buffer__append_decimal(stack, printer->index->node_samples[node]);
		sp_vec__push(stack, '\n');
		fwrite(stack->v, 1, stack->nr, stdout);
		stack->nr = end;
	}
	sp_vec__push(stack, ';');
	sp_node__for_each_record(record, sp_profile__get_node(profile, node)) {
		if (sp_record__get_counted_child(record, profile))
			print_stacks(printer, record->child);
	}
	stack->nr = start;
}

void sp_print_folded_stacks(const struct sp_profile_report *report,
			    const struct sp_function_index *index)
{
	struct stack_printer printer = {
		.index = index,
		.labels.names = index->profile->names,
		.style = report->demangle ? SP_NAME_DEMANGLED : 0,
	};

	sp_vec__for_each(root, &index->profile->roots) {
		if (*root)
			print_stacks(&printer, *root);
	}
	sp_display_names__exit(&printer.labels);
	sp_vec__free(&printer.stack);
}
