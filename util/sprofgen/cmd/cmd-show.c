// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen show: the kind of a stored profile, and its functions. */
#include <errno.h>
#include <sys/stat.h>

#include "util/sprofgen/analysis/code-changes.h"
#include "util/sprofgen/analysis/compilation-directory.h"
#include "util/sprofgen/base/demangle.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/profile-tools.h"
#include "util/sprofgen/cmd/subcommands.h"

struct show {
	struct sp_profile_report report;
	struct sp_whole_binary binary;
	const char *function, *prefix;
	bool folded;
	struct sp_stored_profile stored;
	struct sp_function_index index;
	struct sp_staleness staleness;
};

/* Replaces each GUID in the profile with the name that the binary has for it. */
static void resolve_guids(struct show *show)
{
	struct sp_string_pool *names = &show->stored.names,
			      *binary_names = &show->binary.program.names;
	u32 nr_names = sp_string_pool__id_limit(names),
	    *name_map = sp_new_array(name_map, nr_names);
	struct sp_merge_conflicts conflicts = {};
	struct sp_map names_by_guid = {};

	for (u32 name = 1; name < sp_string_pool__id_limit(binary_names); name++)
		*sp_map__findnew(&names_by_guid, sp_string_pool__get_guid(binary_names, name)) =
			name;
	for (u32 name = 1; name < nr_names; name++) {
		u32 known = sp_map__get(&names_by_guid, sp_string_pool__get_guid(names, name));

		name_map[name] = known ? sp_string_pool__intern(
						 names, sp_string_pool__get(binary_names, known)) :
					 name;
	}
	sp_stored_profile__rename(&show->stored, name_map, &conflicts);
	sp_map__exit(&names_by_guid);
	free(name_map);
}

/* Accepts the name in the profile, and the demangled name with or without its parameters. */
static bool is_selected(struct show *show, u32 name)
{
	const char *text = sp_string_pool__get(&show->stored.names, name),
		   *pattern = show->function;
	size_t len = strlen(pattern);
	char *demangled;
	bool matches;

	if (!strcmp(text, pattern))
		return true;
	if (show->stored.uses_md5 &&
	    sp_string_pool__get_guid(&show->stored.names, name) == sp_compute_guid(pattern, len))
		return true;
	demangled = sp_demangle(text);
	matches = !strncmp(demangled, pattern, len) &&
		  (!demangled[len] || len == sp_demangled_name__get_base_len(demangled));
	free(demangled);
	return matches;
}

/* Returns NULL with a message. The path is from the debug info, so it can be any kind of file. */
static FILE *open_source(const struct show *show, const struct sp_function_listing *listing)
{
	const char *file = listing->file;
	char *directory = *file == '/' ? NULL :
					 sp_find_compilation_directory(&show->binary.request.files,
								       listing->pc);
	char *original = directory ? sp_asprintf("%s/%s", directory, file) : sp_strdup(file);
	char *path = sp_asprintf("%s%s%s", show->prefix ?: "", show->prefix ? "/" : "", original);
	FILE *source = NULL;
	struct stat st;

	/* Strip leading directories, so that --prefix can replace the directory of the build. */
	for (const char *rest = original;
	     show->prefix && stat(path, &st) && (rest = strchr(rest, '/'));) {
		free(path);
		path = sp_asprintf("%s/%s", show->prefix, ++rest);
	}
	errno = EINVAL;
	if (!stat(path, &st) && S_ISREG(st.st_mode))
		source = fopen(path, "re");
	if (!source)
		sp_note("Cannot read the source file %s: %m. Pass its directory with --prefix.",
			original);
	free(path);
	free(original);
	free(directory);
	return source;
}

/* Returns the source file for @listing, or NULL with a message. */
static FILE *find_source(struct show *show, struct sp_function_listing *listing)
{
	const struct sp_stale_function *function = &show->staleness.functions[listing->name];
	const char *name = sp_string_pool__get(&show->stored.names, listing->name);

	if (function->cause == SP_STALE_CHECKSUM || function->cause == SP_STALE_NO_PROBES) {
		sp_note("The probes of %s are not those of %s, so they have no source lines.", name,
			show->binary.path);
		return NULL;
	}
	if (!function->binary_name ||
	    !sp_function_listing__map_to_source(listing, &show->binary.outline,
						function->binary_name)) {
		sp_note("The debug info of %s does not describe %s.", show->binary.path, name);
		return NULL;
	}
	if (function->cause == SP_STALE_LINES)
		sp_note(
			"%s has changed since it was profiled: the counts from line %u on are misplaced.",
			name, listing->first_line + function->changed_line);
	return open_source(show, listing);
}

static void print_listing(struct show *show, u32 name)
{
	struct sp_function_listing listing;
	FILE *source;

	sp_function_listing__init(&listing, &show->index, name);
	source = show->binary.path ? find_source(show, &listing) : NULL;
	sp_print_function_listing(&show->report, &show->index, &listing, source);
	if (source)
		fclose(source);
	sp_function_listing__exit(&listing);
}

static void print_header(const struct show *show)
{
	struct json_object *members;

	if (!show->report.as_json) {
		sp_stored_profile__print_header(&show->stored, &show->index);
		sp_print_line("#");
		return;
	}
	members = sp_stored_profile__to_json(&show->stored);
	sp_json__add_count(members, "samples", show->index.samples);
	sp_json__add_count(members, "function_count", show->index.nr_functions);
	sp_json__add_count(members, "instance_count", show->index.nr_instances);
	sp_profile_report__begin_json(members);
}

static int print_report(struct show *show)
{
	struct sp_entries selected = {};

	for (u32 name = 1; show->function && name < show->index.nr_names; name++) {
		if (show->index.functions[name].nr_instances && is_selected(show, name))
			sp_vec__push(&selected,
				     { .key = show->index.functions[name].samples, .value = name });
	}
	if (show->function && !selected.nr)
		return sp_error(-ENOENT, "%s has no function '%s'", show->stored.path,
				show->function);
	sp_sort_names_by_key(&selected, &show->stored.names);
	if (show->function && show->binary.path)
		sp_staleness__init(&show->staleness, &show->index, &show->binary.outline,
				   show->stored.has_unique_suffixes);

	sp_profile_report__start_pager(&show->report);
	print_header(show);
	if (!show->function)
		sp_print_hottest_functions(&show->report, &show->index);
	sp_vec__for_each(entry, &selected)
		print_listing(show, entry->value);
	if (show->report.as_json)
		sp_profile_report__end_json();
	sp_vec__free(&selected);
	return 0;
}

static int run_show(struct show *show, const char *path)
{
	int err = sp_stored_profile__read(&show->stored, path);

	if (!err && show->binary.path)
		err = sp_whole_binary__load(&show->binary, &show->stored,
					    /*needs_source=*/show->function);
	if (err)
		return err;
	if (show->binary.path && show->stored.uses_md5)
		resolve_guids(show);
	sp_function_index__init(&show->index, &show->stored.profile);
	if (!show->folded)
		return print_report(show);
	sp_print_folded_stacks(&show->report, &show->index);
	return 0;
}

int sp_cmd_show(int argc, const char **argv)
{
	static const char *const usage[] = { "perf sprofgen show -i <profile> [<options>]", NULL };
	struct sp_option_list list = {};
	struct show show = {};
	const char *path = NULL;
	const struct option options[] = {
		OPT_STRING(0, "function", &show.function, "name",
			   "list the counts of this function; with --binary, beside its source"),
		OPT_STRING(0, "prefix", &show.prefix, "directory",
			   "look for source files under this directory"),
		OPT_BOOLEAN(0, "folded", &show.folded, "print stacks for a flame graph"), OPT_END()
	};
	int err;

	sp_option_list__add_profile(&list, &path);
	sp_option_list__add(&list, options);
	sp_profile_report__add_options(&show.report, &list);
	sp_whole_binary__add_options(&show.binary, &list);
	argc = sp_option_list__parse(&list, argc, argv, usage, NULL);
	path = sp_get_profile_path(path, argc, argv, usage);
	if (show.folded && (show.function || show.report.as_json || show.report.max_rows ||
			    show.report.percent_limit))
		sp_exit_with_usage(
			usage, "--folded excludes --function, --json, --topn and --percent-limit");

	err = run_show(&show, path);
	sp_staleness__exit(&show.staleness);
	sp_function_index__exit(&show.index);
	sp_whole_binary__exit(&show.binary);
	sp_stored_profile__exit(&show.stored);
	return err ? 1 : 0;
}
