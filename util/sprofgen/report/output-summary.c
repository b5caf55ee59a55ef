// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/output-summary.h"

#include <inttypes.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/shell-quote.h"

void sp_output_summary__set_output(struct sp_output_summary *summary, const char *name)
{
	summary->output = name;
	summary->quoted_path = sp_shell_quote_path(name);
}

struct json_object *sp_output_summary__get_json(struct sp_output_summary *summary)
{
	if (!summary->json)
		summary->json = json_object_new_object();
	return summary->json;
}

/* Returns what a binary must have for its addresses to be attributed in @mode. */
static const char *get_mapping_source(const char *mode)
{
	if (!strcmp(mode, "probe"))
		return "pseudo probes";
	return strcmp(mode, "address") ? "debug info" : "address map";
}

void sp_output_summary__print(const struct sp_output_summary *summary)
{
	const struct sp_target *target = summary->target;
	const struct sp_range_totals *ranges = &summary->ranges;
	double total = (double)ranges->counted + ranges->invalid + ranges->unattributed;

	sp_note("Binary:   %s (build-id %s)", target->image ? target->image->path : target->name,
		target->build_id.size ? target->build_id.text : "none");
	sp_note("Wrote:    %s (%s, by %s, %s), from %" PRIu64 " samples", summary->output,
		summary->format, summary->mode, summary->contexts ? "context-sensitive" : "flat",
		target->counts.samples);
	if (summary->nr_functions && !strcmp(summary->mode, "address"))
		sp_note("  %" PRIu64 " functions", summary->nr_functions);
	else if (summary->nr_functions)
		sp_note("  %" PRIu64 " functions, density %.1f", summary->nr_functions,
			summary->density);
	if (ranges->unattributed)
		sp_note("  %" PRIu64 " ranges (%.1f%%) are unattributed: their code has no %s",
			ranges->unattributed, 100 * ranges->unattributed / total,
			get_mapping_source(summary->mode));
	if (ranges->invalid)
		sp_note("  %" PRIu64 " ranges (%.1f%%) are invalid: their branch stack has a gap",
			ranges->invalid, 100 * ranges->invalid / total);
	sp_vec__for_each(note, &summary->notes)
		sp_note("  %s", *note);
	sp_vec__for_each(command, &summary->next_commands)
		sp_note("Next:     %s", *command);
}

/* Returns one string with a line for each command, or null if there is none. */
static struct json_object *join_commands(const struct sp_text_lines *commands)
{
	struct sp_buffer text = {};
	struct json_object *json;

	sp_vec__for_each(command, commands) {
		sp_buffer__append_str(&text, *command);
		sp_vec__push(&text, '\n');
	}
	if (text.nr)
		text.v[text.nr - 1] = '\0';
	json = sp_json__new_string((const char *)text.v);
	sp_vec__free(&text);
	return json;
}

struct json_object *sp_output_summary__to_json(const struct sp_output_summary *summary)
{
	struct json_object *json = json_object_get(summary->json) ?: json_object_new_object();
	const struct sp_target *target = summary->target;
	struct json_object *part;

	sp_json__add_string(json, "binary", target->image ? target->image->path : target->name);
	sp_json__add_string(json, "build_id", target->build_id.size ? target->build_id.text : NULL);
	sp_json__add_string(json, "output", summary->output);
	sp_json__add_string(json, "format", summary->format);
	sp_json__add_string(json, "mode", summary->mode);
	sp_json__add(json, "contexts", json_object_new_boolean(summary->contexts));
	sp_json__add_count(json, "samples", target->counts.samples);
	sp_json__add_count(json, "functions", summary->nr_functions);
	sp_json__add(json, "density", sp_json__new_double(summary->density));
	part = sp_json__add(json, "ranges", json_object_new_object());
	sp_json__add_count(part, "counted", summary->ranges.counted);
	sp_json__add_count(part, "invalid", summary->ranges.invalid);
	sp_json__add_count(part, "unattributed", summary->ranges.unattributed);
	part = sp_json__add(json, "notes", json_object_new_array());
	sp_vec__for_each(note, &summary->notes)
		sp_json__append(part, sp_json__new_string(*note));
	sp_json__add(json, "next", join_commands(&summary->next_commands));
	return json;
}

void sp_text_lines__exit(struct sp_text_lines *lines)
{
	sp_vec__for_each(line, lines)
		free(*line);
	sp_vec__free(lines);
}

void sp_output_summary__exit(struct sp_output_summary *summary)
{
	sp_text_lines__exit(&summary->notes);
	sp_text_lines__exit(&summary->next_commands);
	free(summary->quoted_path);
	json_object_put(summary->json);
}
