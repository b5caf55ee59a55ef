// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/format/stored-merge.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"

u32 *sp_stored_profile__map_names(struct sp_stored_profile *to, struct sp_stored_profile *from)
{
	struct sp_map ids_by_guid = {};
	u32 *name_map;

	if (!to->uses_md5 && !from->uses_md5)
		return sp_map_names(&to->names, &from->names);
	for (u32 id = sp_string_pool__id_limit(&to->names); --id;)
		*sp_map__findnew(&ids_by_guid, sp_string_pool__get_guid(&to->names, id)) = id;
	name_map = sp_new_array(name_map, sp_string_pool__id_limit(&from->names));
	for (u32 id = 1; id < sp_string_pool__id_limit(&from->names); id++) {
		u64 guid = sp_string_pool__get_guid(&from->names, id);

		name_map[id] = sp_map__get(&ids_by_guid, guid);
		if (!name_map[id]) {
			name_map[id] = sp_string_pool__intern(
				&to->names, sp_string_pool__get(&from->names, id));
			to->names.strings.v[name_map[id]].guid = guid;
		}
	}
	sp_map__exit(&ids_by_guid);
	return name_map;
}

/* Returns what @a is and @b is not, if that prevents adding them; otherwise NULL. */
static const char *find_incompatibility(const struct sp_stored_profile *a,
					const struct sp_stored_profile *b)
{
	if (a->format == SP_FORMAT_GCC && b->format != SP_FORMAT_GCC)
		return "is for GCC";
	if (a->profile.by_probes && !b->profile.by_probes)
		return "is based on pseudo probes";
	if (a->profile.has_contexts && !b->profile.has_contexts)
		return "has full calling contexts";
	/* Only extbinary records whether discriminators are flow-sensitive. */
	if (a->profile.flow_sensitive && !b->profile.flow_sensitive &&
	    b->format == SP_FORMAT_EXTBINARY)
		return "has flow-sensitive discriminators";
	return NULL;
}

static int check_compatibility(const struct sp_stored_profile *a, const struct sp_stored_profile *b)
{
	const char *property = find_incompatibility(a, b);

	if (!property)
		return 0;
	return sp_error(-EINVAL, "cannot merge %s and %s: only %s %s", a->path, b->path, a->path,
			property);
}

/* Returns the length of @name without the suffix that distinguishes static functions. */
static int get_static_name_len(const char *name)
{
	return (strstr(name, SP_GCOV_STATIC_SUFFIX) ?: name + strlen(name)) - name;
}

/* Returns an id in @identities for the name and the source file by which GCC finds @name. */
static u32 intern_identity(struct sp_string_pool *identities,
			   const struct sp_stored_profile *stored, u32 name)
{
	const char *text = sp_string_pool__get(&stored->names, name);
	const char *file =
		sp_string_pool__get(&stored->names, sp_map__get(&stored->gcov.files, name));
	char *identity = sp_asprintf("%.*s/%s", get_static_name_len(text), text, basename(file));
	u32 id = sp_string_pool__intern(identities, identity);

	free(identity);
	return id;
}

static bool has_root_and_file(const struct sp_stored_profile *stored, u32 name)
{
	return name < stored->profile.roots.nr && stored->profile.roots.v[name] &&
	       sp_map__get(&stored->gcov.files, name);
}

/* Returns a name in @to for the static function @text that no other function has. */
static u32 intern_unused_name(struct sp_stored_profile *to, const char *text)
{
	u32 name = sp_string_pool__intern(&to->names, text);

	for (u32 number = 0; sp_map__get(&to->gcov.files, name); number++) {
		char *candidate = sp_asprintf("%.*s" SP_GCOV_STATIC_SUFFIX "%u",
					      get_static_name_len(text), text, number);

		name = sp_string_pool__intern(&to->names, candidate);
		free(candidate);
	}
	return name;
}

/*
 * Each .afdo file numbers its static functions of one name separately, so the same name can stand
 * for different functions in @to and @from. This gives the roots of @from the names that @to has
 * for the same function and source file. Inlinees keep their names, since GCC finds them by call.
 */
static void align_static_names(struct sp_stored_profile *to, struct sp_stored_profile *from)
{
	struct sp_profile *profile = &from->profile;
	struct sp_string_pool identities = {};
	DECLARE_VEC(u32) names_by_identity = {};
	DECLARE_VEC(struct renamed_root {
		u32 node, name;
		u64 timestamp;
	}) renamed = {};

	for (u32 name = 1; name < sp_string_pool__id_limit(&to->names); name++) {
		if (sp_map__get(&to->gcov.files, name)) {
			u32 *known = sp_vec__get_or_grow(&names_by_identity,
							 intern_identity(&identities, to, name));

			if (!*known || has_root_and_file(to, name))
				*known = name;
		}
	}
	for (u32 name = 1; name < profile->roots.nr; name++) {
		const char *file =
			sp_string_pool__get(&from->names, sp_map__get(&from->gcov.files, name));
		u32 *known, new_name;

		if (!has_root_and_file(from, name))
			continue;
		known = sp_vec__get_or_grow(&names_by_identity,
					    intern_identity(&identities, from, name));
		if (!*known) {
			*known = intern_unused_name(to, sp_string_pool__get(&from->names, name));
			*sp_map__findnew(&to->gcov.files, *known) =
				sp_string_pool__intern(&to->names, file);
		}
		new_name = sp_string_pool__intern(&from->names,
						  sp_string_pool__get(&to->names, *known));
		if (new_name == name)
			continue;
		sp_vec__push(&renamed, { .node = profile->roots.v[name],
					 .name = new_name,
					 .timestamp = sp_map__get(&from->gcov.timestamps, name) });
		*sp_map__findnew(&from->gcov.timestamps, name) = 0;
		profile->roots.v[name] = 0;
	}
	sp_vec__for_each(root, &renamed) {
		profile->nodes.v[root->node].location =
			sp_profile__findnew_location(profile, 0, 0, root->name);
		sp_profile__add_root(profile, root->node);
		*sp_map__findnew(&from->gcov.timestamps, root->name) = root->timestamp;
	}
	sp_vec__free(&renamed);
	sp_vec__free(&names_by_identity);
	sp_string_pool__exit(&identities);
}

/* A function keeps its first source file, and its earliest timestamp. */
static void merge_gcov_metadata(struct sp_gcov_metadata *to, const struct sp_gcov_metadata *from,
				const u32 *name_map)
{
	sp_map__for_each(entry, &from->files) {
		u64 *file = sp_map__findnew(&to->files, name_map[entry->key]);

		*file = *file ?: name_map[entry->value];
	}
	sp_map__for_each(entry, &from->timestamps) {
		u64 *timestamp = sp_map__findnew(&to->timestamps, name_map[entry->key]);

		if (!*timestamp || (entry->value && entry->value < *timestamp))
			*timestamp = entry->value;
	}
}

void sp_stored_profile__add_renamed(struct sp_stored_profile *to,
				    const struct sp_stored_profile *from, u64 weight,
				    const u32 *name_map, struct sp_merge_conflicts *conflicts)
{
	sp_profile__merge_renamed(&to->profile, &from->profile, weight, name_map, conflicts);
	merge_gcov_metadata(&to->gcov, &from->gcov, name_map);
	to->uses_md5 |= from->uses_md5;
	to->has_unique_suffixes |= from->has_unique_suffixes;
	to->partial |= from->partial;
}

int sp_stored_profile__merge(struct sp_stored_profile *to, struct sp_stored_profile *from,
			     u64 weight, struct sp_merge_conflicts *conflicts)
{
	int err = check_compatibility(to, from);
	u32 *name_map;

	if (!err)
		err = check_compatibility(from, to);
	if (err)
		return err;
	if (from->gcov.files.nr)
		align_static_names(to, from);
	name_map = sp_stored_profile__map_names(to, from);
	sp_stored_profile__add_renamed(to, from, weight, name_map, conflicts);
	free(name_map);
	return 0;
}

void sp_stored_profile__rename(struct sp_stored_profile *stored, const u32 *name_map,
			       struct sp_merge_conflicts *conflicts)
{
	struct sp_profile old = stored->profile;

	sp_profile__init(&stored->profile, &stored->names);
	sp_profile__merge_renamed(&stored->profile, &old, 1, name_map, conflicts);
	sp_profile__exit(&old);
}
