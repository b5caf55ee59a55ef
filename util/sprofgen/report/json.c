// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/report/json.h"

#include <errno.h>
#include <stdio.h>

/* Returns the size in bytes of the character at @text, or 0 if it is not valid UTF-8. */
static size_t get_utf8_size(const u8 *text)
{
	size_t size = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
	/* The bounds on the second byte exclude overlong forms, surrogates and U+110000 and up. */
	u8 low = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
	u8 high = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;

	if (*text < 0x80)
		return 1;
	if (*text < 0xc2 || *text > 0xf4)
		return 0;
	for (size_t i = 1; i < size; i++, low = 0x80, high = 0xbf) {
		if (text[i] < low || text[i] > high)
			return 0;
	}
	return size;
}

struct json_object *sp_json__new_string(const char *text)
{
	struct sp_buffer valid = {};
	struct json_object *string;

	if (!text)
		return NULL;
	for (size_t size; *text; text += size ?: 1) {
		size = get_utf8_size((const u8 *)text);
		sp_buffer__append(&valid, size ? text : "\xef\xbf\xbd", size ?: 3);
	}
	sp_vec__push(&valid, 0);
	string = json_object_new_string((const char *)valid.v);
	sp_vec__free(&valid);
	return string;
}

struct json_object *sp_json__new_double(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	return json_object_new_double_s(value, text);
}

void sp_json__write(struct sp_output *output, struct json_object *value)
{
	int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = json_object_to_json_string_ext(value, flags);

	if (text)
		sp_buffer__append_str(&output->buffer, text);
	else
		output->err = ENOMEM;
	sp_buffer__append_str(&output->buffer, "\n");
	json_object_put(value);
}
