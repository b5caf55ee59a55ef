/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for json-c. An object or array takes ownership of each value that is added to it. */
#ifndef __SPROFGEN_REPORT_JSON_H
#define __SPROFGEN_REPORT_JSON_H

#include <json-c/json.h>

#include "util/sprofgen/base/output-file.h"

/* Invalid UTF-8, which file names can contain, becomes U+FFFD. A NULL @text becomes null. */
struct json_object *sp_json__new_string(const char *text);
struct json_object *sp_json__new_double(double value);
/* Writes @value, and frees it. */
void sp_json__write(struct sp_output *output, struct json_object *value);

/* Returns @value. */
static inline struct json_object *sp_json__add(struct json_object *object, const char *key,
					       struct json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

static inline struct json_object *sp_json__append(struct json_object *array,
						  struct json_object *value)
{
	json_object_array_add(array, value);
	return value;
}

static inline void sp_json__add_count(struct json_object *object, const char *key, u64 count)
{
	sp_json__add(object, key, json_object_new_uint64(count));
}

static inline void sp_json__add_string(struct json_object *object, const char *key,
				       const char *text)
{
	sp_json__add(object, key, sp_json__new_string(text));
}

#endif /* __SPROFGEN_REPORT_JSON_H */
