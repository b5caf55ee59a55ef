// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/binary-list.h"

#include <inttypes.h>

#include "util/sprofgen/report/display-names.h"
#include "util/sprofgen/report/json.h"

static double get_share(const struct sp_binary_list *list, const struct sp_binary_entry *entry)
{
	return (double)entry->target->nr_ip_samples / list->nr_samples;
}

static void write_escaped_line(struct sp_buffer *buffer, const char *prefix, const char *text)
{
	char *escaped = sp_escape_for_terminal(text);

	sp_buffer__append_str(buffer, prefix);
	sp_buffer__append_str(buffer, escaped);
	sp_buffer__append_str(buffer, "\n");
	free(escaped);
}

void sp_binary_list__write_table(const struct sp_binary_list *list, struct sp_output *output)
{
	int id_width = strlen("Build ID"), compiler_width = strlen("Compiler");
	struct sp_buffer *buffer = &output->buffer;

	sp_vec__for_each(entry, &list->entries) {
		id_width = max_t(int, id_width, strlen(entry->target->build_id.text));
		compiler_width = max_t(int, compiler_width, strlen(entry->compilers ?: ""));
	}
	compiler_width = min(compiler_width, 60);
	sp_buffer__printf(buffer, "# Share  Samples  Convertible  %-*s  %-*s  Binary\n",
			  compiler_width, "Compiler", id_width, "Build ID");
	sp_vec__for_each(entry, &list->entries) {
		const struct sp_target *target = entry->target;

		sp_buffer__printf(buffer, "%6.1f%% %8" PRIu64 "  %s%-8s  %-*.*s  %-*s",
				  100 * get_share(list, entry), target->nr_ip_samples,
				  entry->mode ? "by " : "no ", entry->mode ?: "", compiler_width,
				  compiler_width, entry->compilers ?: "-", id_width,
				  target->build_id.size ? target->build_id.text : "-");
		write_escaped_line(buffer, "  ", target->name);
		if (!entry->mode && entry->error_message)
			write_escaped_line(buffer, "                  ", entry->error_message);
	}
}

void sp_binary_list__write_json(const struct sp_binary_list *list, struct sp_output *output)
{
	struct json_object *json = json_object_new_object(), *binaries;

	sp_json__add_count(json, "samples", list->nr_samples);
	binaries = sp_json__add(json, "binaries", json_object_new_array());
	sp_vec__for_each(entry, &list->entries) {
		struct json_object *object = sp_json__append(binaries, json_object_new_object());
		const struct sp_target *target = entry->target;

		sp_json__add_string(object, "binary", target->name);
		sp_json__add_string(object, "file", target->image ? target->image->path : NULL);
		sp_json__add_string(object, "build_id",
				    target->build_id.size ? target->build_id.text : NULL);
		sp_json__add_count(object, "samples", target->nr_ip_samples);
		sp_json__add(object, "share", sp_json__new_double(get_share(list, entry)));
		sp_json__add_string(object, "compiler", entry->compilers);
		sp_json__add(object, "convertible", json_object_new_boolean(entry->mode != NULL));
		sp_json__add_string(object, "mode", entry->mode);
		sp_json__add_string(object, "reason", entry->mode ? NULL : entry->error_message);
	}
	sp_json__write(output, json);
}

void sp_binary_list__exit(struct sp_binary_list *list)
{
	sp_vec__for_each(entry, &list->entries) {
		free(entry->compilers);
		free(entry->error_message);
	}
	sp_vec__free(&list->entries);
}
