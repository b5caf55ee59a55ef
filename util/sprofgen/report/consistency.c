// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/consistency.h"

#include <inttypes.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/report/display-names.h"

#define MAX_WORST_FUNCTIONS 10

static void print_cell(u64 current, u64 previous, bool is_first)
{
	char change[32] = "";

	if (!is_first)
		snprintf(change, sizeof(change), "(%+" PRId64 ")", (s64)(current - previous));
	fprintf(stderr, " %6" PRIu64 " %-8s", current, change);
}

static u64 get_total_amount(const struct sp_mismatches *mismatches)
{
	return sp_sat_add(mismatches->amount[SP_FLOW_IN], mismatches->amount[SP_FLOW_OUT]);
}

static void print_stages(const struct sp_consistency *consistency)
{
	fprintf(stderr, "  %-26s %-31s %s\n", "", "Mismatched in counts", "In probabilities too");
	fprintf(stderr, "  %-22s %6s %-8s %6s %-8s %6s %-8s %6s %-8s %10s %12s\n", "Stage", "in",
		"", "out", "", "in", "", "out", "", "Checks", "Amount");
	sp_vec__for_each(result, &consistency->results) {
		bool is_first = result == consistency->results.v;
		const struct sp_mismatches *current = &result->all;
		const struct sp_mismatches *previous = is_first ? current : &result[-1].all;

		fprintf(stderr, "  %-22s", result->stage);
		if (!result->ran) {
			fprintf(stderr, " not run\n");
			continue;
		}
		for (enum sp_flow_direction direction = SP_FLOW_IN; direction < SP_NR_DIRECTIONS;
		     direction++)
			print_cell(current->nr[direction], previous->nr[direction], is_first);
		for (enum sp_flow_direction direction = SP_FLOW_IN; direction < SP_NR_DIRECTIONS;
		     direction++)
			print_cell(current->nr_probability_mismatches[direction],
				   previous->nr_probability_mismatches[direction], is_first);
		fprintf(stderr, " %10" PRIu64 " %12" PRIu64 "\n", result->nr_checked,
			get_total_amount(current));
	}
}

/*
 * Prints each function with its largest mismatch. Functions are ordered by the stage in which they
 * first mismatch, because an early mismatch can cause the later ones.
 */
static void print_worst(const struct sp_consistency *consistency)
{
	const struct sp_string_pool *names = &consistency->program->names;
	/* By name, 1 + the index of the first result that lists the function. */
	u32 *first_stage = sp_new_array(first_stage, sp_string_pool__id_limit(names));
	DECLARE_VEC(struct {
		u64 key;
		const struct sp_mismatches *function;
	}) all = {},
	   worst = {};
	struct sp_display_names display_names = { .names = names };

	sp_vec__for_each(result, &consistency->results) {
		sp_vec__for_each(function, &result->functions) {
			if (!first_stage[function->name])
				first_stage[function->name] = result - consistency->results.v + 1;
			sp_vec__push(&all, { ~get_total_amount(function), function });
		}
	}
	sp_vec__sort_by(&all, key);
	sp_vec__for_each(entry, &all) {
		if (first_stage[entry->function->name] && worst.nr < MAX_WORST_FUNCTIONS)
			sp_vec__push(&worst,
				     { first_stage[entry->function->name] - 1, entry->function });
		first_stage[entry->function->name] = 0;
	}
	sp_vec__sort_by(&worst, key);
	if (worst.nr)
		fprintf(stderr, "  %-22s %6s %6s %12s  %s\n", "First seen in", "in", "out",
			"Amount", "Worst functions");
	sp_vec__for_each(entry, &worst) {
		const struct sp_mismatches *function = entry->function;

		fprintf(stderr, "  %-22s %6" PRIu64 " %6" PRIu64 " %12" PRIu64 "  %s\n",
			consistency->results.v[entry->key].stage, function->nr[SP_FLOW_IN],
			function->nr[SP_FLOW_OUT], get_total_amount(function),
			sp_display_names__get(&display_names, function->name, SP_NAME_DEMANGLED));
	}
	sp_display_names__exit(&display_names);
	sp_vec__free(&worst);
	sp_vec__free(&all);
	free(first_stage);
}

void sp_consistency__print(const struct sp_consistency *consistency)
{
	fputs("Flow consistency of ", stderr);
	sp_fputs_escaped(consistency->program->insn_cache->image->path, stderr);
	fputs(", in blocks and calls:\n", stderr);
	print_stages(consistency);
	print_worst(consistency);
}

static void add_mismatches(struct json_object *json, const struct sp_mismatches *mismatches)
{
	sp_json__add_count(json, "mismatched_in", mismatches->nr[SP_FLOW_IN]);
	sp_json__add_count(json, "mismatched_out", mismatches->nr[SP_FLOW_OUT]);
	sp_json__add_count(json, "mismatched_in_probability",
			   mismatches->nr_probability_mismatches[SP_FLOW_IN]);
	sp_json__add_count(json, "mismatched_out_probability",
			   mismatches->nr_probability_mismatches[SP_FLOW_OUT]);
	sp_json__add_count(json, "amount_in", mismatches->amount[SP_FLOW_IN]);
	sp_json__add_count(json, "amount_out", mismatches->amount[SP_FLOW_OUT]);
}

void sp_consistency__add_json(const struct sp_consistency *consistency, struct json_object *array)
{
	const struct sp_program *program = consistency->program;

	sp_vec__for_each(result, &consistency->results) {
		struct json_object *stage = sp_json__append(array, json_object_new_object()),
				   *worst;

		sp_json__add_string(stage, "stage", result->stage);
		sp_json__add_string(stage, "binary", program->insn_cache->image->path);
		sp_json__add(stage, "ran", json_object_new_boolean(result->ran));
		sp_json__add_count(stage, "checks", result->nr_checked);
		add_mismatches(stage, &result->all);
		worst = sp_json__add(stage, "worst_functions", json_object_new_array());
		for (size_t i = 0; i < result->functions.nr && i < MAX_WORST_FUNCTIONS; i++) {
			const struct sp_mismatches *function = &result->functions.v[i];
			struct json_object *entry = json_object_new_object();
			char *name =
				sp_demangle(sp_string_pool__get(&program->names, function->name));

			sp_json__add_string(entry, "function", name);
			add_mismatches(entry, function);
			sp_json__append(worst, entry);
			free(name);
		}
	}
}
