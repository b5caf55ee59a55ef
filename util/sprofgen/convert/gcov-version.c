// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/gcov-version.h"

#include <linux/string.h>

#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/format/stored-merge.h"
#include "util/sprofgen/gen/gcc-names.h"

unsigned int sp_gcc_release__parse(const char *producer)
{
	const char *number;

	if (!strstarts(producer, "GNU ") || strstarts(producer, "GNU AS "))
		return 0;
	number = strchr(producer + strlen("GNU "), ' ');
	return number ? strtoul(number, NULL, 10) : 0;
}

/*
 * If @name is a constructor or destructor of variant 4, changes it to variant 2 and returns true.
 * The variant is the only digit that can change without an effect on the demangled name.
 */
static bool replace_variant(char *name)
{
	bool is_replaced = false;

	if (!strstarts(name, "_ZN"))
		return false;
	for (char *digit = name; !is_replaced && (digit = strchr(digit + 1, '4'));) {
		char *before, *after;

		if (!strchr("CDI", digit[-1]))
			continue;
		before = sp_demangle(name);
		*digit = '2';
		after = sp_demangle(name);
		is_replaced = !strcmp(before, after);
		if (!is_replaced)
			*digit = '4';
		free(before);
		free(after);
	}
	return is_replaced;
}

/* Up to version 2, a name ends at its first dot, and GCC rejects two functions with one name. */
static u32 get_old_name(struct sp_stored_profile *stored, u32 name)
{
	const char *text = sp_string_pool__get(&stored->names, name);

	return sp_string_pool__intern_bytes(&stored->names, text, 1 + strcspn(text + 1, "."));
}

/* Up to version 2, an inlined constructor has its DWARF name. GCC 16 looks up a symbol's name. */
static u32 get_new_name(struct sp_stored_profile *stored, u32 name)
{
	char *text = sp_strdup(sp_string_pool__get(&stored->names, name));

	if (replace_variant(text))
		name = sp_string_pool__intern(&stored->names, text);
	free(text);
	return name;
}

/*
 * Up to version 2, the counts of a C++ inlinee whose name is not a symbol are repeated in a
 * top-level profile. GCC 16 would count both.
 */
static void remove_inlinee_copies(struct sp_stored_profile *stored)
{
	struct sp_profile *profile = &stored->profile;
	u64 *inlined_samples =
		sp_new_array(inlined_samples, sp_string_pool__id_limit(&stored->names));
	bool has_cxx = false;

	sp_profile__for_each_sampled(id, profile) {
		u32 name = sp_profile__get_name(profile, id);

		has_cxx |= strstarts(sp_string_pool__get(&stored->names, name), "_Z");
		if (profile->nodes.v[id].parent)
			sp_sat_add_to(&inlined_samples[name], profile->nodes.v[id].total_samples);
	}
	for (u32 name = 1; has_cxx && name < profile->roots.nr; name++) {
		u32 root = profile->roots.v[name];

		if (root && inlined_samples[name] &&
		    inlined_samples[name] == profile->nodes.v[root].total_samples &&
		    !sp_gcc_name__is_symbol(sp_string_pool__get(&stored->names, name),
					    /*is_cxx=*/true)) {
			sp_profile__detach_node(profile, root);
			sp_profile__delete_node(profile, root);
		}
	}
	free(inlined_samples);
}

static void rename_functions(struct sp_stored_profile *stored,
			     u32 (*get_name)(struct sp_stored_profile *stored, u32 name))
{
	u32 nr_names = sp_string_pool__id_limit(&stored->names);
	u32 *name_map = sp_new_array(name_map, nr_names);
	struct sp_merge_conflicts conflicts = {};

	for (u32 name = 1; name < nr_names; name++)
		name_map[name] = get_name(stored, name);
	sp_stored_profile__rename(stored, name_map, &conflicts);
	sp_gcov_metadata__exit(&stored->gcov);
	free(name_map);
}

/* GCC 11 crashes on a call target. */
static void remove_call_targets(struct sp_profile *profile)
{
	sp_profile__for_each_sampled(id, profile) {
		sp_node__for_each_record(record, sp_profile__get_node(profile, id)) {
			if (profile->locations.v[record->location].callee)
				*record = (struct sp_record){ .location = record->location,
							      .child = record->child };
		}
	}
}

void sp_convert_gcov_version(struct sp_stored_profile *stored, unsigned int version)
{
	if (stored->gcov.version >= 3 && version < 3)
		rename_functions(stored, get_old_name);
	if (stored->gcov.version < 3 && version >= 3) {
		remove_inlinee_copies(stored);
		rename_functions(stored, get_new_name);
	}
	if (stored->gcov.version > 1 && version == 1)
		remove_call_targets(&stored->profile);
	stored->gcov.version = version;
}
