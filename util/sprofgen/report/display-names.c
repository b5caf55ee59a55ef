// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/display-names.h"

#include <linux/string.h>
#include <stdbool.h>

#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/report/json.h"

static char *quote_for_json(const char *text)
{
	struct json_object *string = sp_json__new_string(*text ? text : NULL);
	char *formatted =
		sp_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(string);
	return formatted;
}

char *sp_escape_for_terminal(const char *text)
{
	/* An escape sequence has at most four bytes for each input byte. */
	size_t size = 4 * strlen(text) + sizeof("??");
	char *formatted = sp_calloc(size, 1);
	FILE *file = fmemopen(formatted, size, "w");

	if (file) {
		sp_fputs_escaped(*text ? text : "??", file);
		fclose(file);
	}
	return formatted;
}

const char *sp_display_names__get(struct sp_display_names *display_names, u32 name,
				  unsigned int style)
{
	char **formatted = sp_vec__get_or_grow(&display_names->cache[style], name);
	const char *text = sp_string_pool__get(display_names->names, name);
	char *plain;

	if (*formatted)
		return *formatted;
	plain = style & SP_NAME_DEMANGLED ?
			sp_demangle(text) :
			sp_strdup(style & SP_NAME_BASENAME ? basename(text) : text);
	*formatted = style & SP_NAME_JSON ? quote_for_json(plain) : sp_escape_for_terminal(plain);
	free(plain);
	return *formatted;
}

void sp_display_names__exit(struct sp_display_names *display_names)
{
	for (int style = 0; style < SP_NAME__NR_STYLES; style++) {
		sp_vec__for_each(formatted, &display_names->cache[style])
			free(*formatted);
		sp_vec__free(&display_names->cache[style]);
	}
}

char *sp_join_sorted_names(const struct sp_string_pool *names)
{
	u32 *ids = sp_string_pool__get_sorted_ids(names);
	struct sp_buffer list = {};

	for (const u32 *id = ids; *id; id++) {
		sp_buffer__append_str(&list, list.nr ? ", " : "");
		sp_buffer__append_str(&list, sp_string_pool__get(names, *id));
	}
	sp_vec__push(&list, 0);
	free(ids);
	return (char *)list.v;
}
