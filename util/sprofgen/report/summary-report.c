// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/summary-report.h"

#include <linux/time64.h>

#include "util/debug.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/report/consistency.h"
#include "util/sprofgen/report/display-names.h"

void sp_summary_report__start(struct sp_summary_report *report)
{
	sp_stage_timer__init(&report->timer);
	report->json = json_object_new_object();
}

void sp_summary_report__exit(struct sp_summary_report *report)
{
	sp_vec__for_each(summary, &report->outputs)
		sp_output_summary__exit(summary);
	sp_vec__free(&report->outputs);
	sp_text_lines__exit(&report->stale_outputs);
	json_object_put(report->json);
	sp_stage_timer__exit(&report->timer);
}

static struct json_object *findnew_array(struct sp_summary_report *report, const char *key)
{
	struct json_object *array;

	if (json_object_object_get_ex(report->json, key, &array))
		return array;
	return sp_json__add(report->json, key, json_object_new_array());
}

void sp_summary_report__add_input(struct sp_summary_report *report, const char *path)
{
	sp_json__append(findnew_array(report, "inputs"), sp_json__new_string(path));
}

void sp_summary_report__add_consistency(struct sp_summary_report *report,
					const struct sp_consistency *consistency)
{
	if (!consistency->results.nr)
		return;
	sp_consistency__add_json(consistency, findnew_array(report, "consistency"));
	sp_consistency__print(consistency);
}

void sp_summary_report__write_json(struct sp_summary_report *report, struct sp_output *output)
{
	char *events = sp_join_sorted_names(report->events);
	struct json_object *array;

	sp_json__add_string(report->json, "event", events);
	free(events);
	sp_sample_summary__add_json(&report->samples, report->json);
	array = findnew_array(report, "profiles");
	sp_vec__for_each(summary, &report->outputs)
		sp_json__append(array, sp_output_summary__to_json(summary));
	sp_vec__for_each(path, &report->stale_outputs)
		sp_json__append(findnew_array(report, "stale_outputs"), sp_json__new_string(*path));
	array = findnew_array(report, "stages");
	sp_vec__for_each(stage, &report->timer.stages) {
		struct json_object *entry = sp_json__append(array, json_object_new_object());
		double seconds = (double)stage->nsec / NSEC_PER_SEC;

		sp_json__add_string(entry, "stage", stage->name);
		sp_json__add(entry, "seconds", sp_json__new_double(seconds));
	}
	sp_json__write(output, json_object_get(report->json));
}

void sp_summary_report__print(const struct sp_summary_report *report)
{
	char *events = sp_join_sorted_names(report->events);

	sp_note("Event:    %s", events);
	free(events);
	sp_sample_summary__print(&report->samples);
	sp_vec__for_each(summary, &report->outputs)
		sp_output_summary__print(summary);
	sp_vec__for_each(path, &report->stale_outputs)
		sp_note("Stale:    %s is from an earlier run, and was not updated", *path);
	if (verbose <= 0)
		return;
	sp_vec__for_each(stage, &report->timer.stages)
		sp_note("%-9s %8.3f s  %s", stage == report->timer.stages.v ? "Stages:" : "",
			(double)stage->nsec / NSEC_PER_SEC, stage->name);
}
