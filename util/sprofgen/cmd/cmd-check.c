// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen check: how much of a stored profile applies to a binary. */
#include <errno.h>

#include "util/sprofgen/analysis/name-matching.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/profile-tools.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/convert/gcov-version.h"
#include "util/sprofgen/convert/output-set.h"

/**
 * struct check - The state of the subcommand.
 * @report: The options of the report.
 * @binary: The binary.
 * @output_path: The value of -o, or NULL.
 * @min_match: The value of --min-match, or 0.
 * @stored: The profile.
 * @index: Its functions.
 * @staleness: The verdicts.
 * @incompatibility: Why the compiler of the binary rejects the whole file, or NULL.
 * @nr_renamed: The number of functions that -o renamed.
 * @output_share: The matched share of the profile that -o wrote.
 */
struct check {
	struct sp_profile_report report;
	struct sp_whole_binary binary;
	const char *output_path;
	double min_match;
	struct sp_stored_profile stored;
	struct sp_function_index index;
	struct sp_staleness staleness;
	char *incompatibility;
	u32 nr_renamed;
	double output_share;
};

static double get_matched_share(const struct sp_staleness *staleness)
{
	return sp_function_index__get_share(staleness->index, staleness->matched_samples);
}

/* Returns a description, which the caller frees, or NULL. */
static char *find_incompatibility(const struct check *check)
{
	const struct sp_stored_profile *stored = &check->stored;
	unsigned int gcc_release = check->binary.gcc.release;

	if (stored->format != SP_FORMAT_GCC || !gcc_release ||
	    sp_gcc_release__get_file_version(gcc_release) == stored->gcov.version)
		return NULL;
	return sp_asprintf(
		"GCC %u built the binary, and rejects an .afdo file of version %u. Convert it with 'perf sprofgen merge --gcov-version=%u'",
		gcc_release, stored->gcov.version, sp_gcc_release__get_file_version(gcc_release));
}

/* Initializes @renamed as a copy of the profile under the names of the binary. */
static void rename_functions(struct check *check, struct sp_stored_profile *renamed)
{
	struct sp_stored_profile *stored = &check->stored;
	struct sp_merge_conflicts conflicts = {};
	u32 *name_map;

	sp_stored_profile__init(renamed, check->output_path);
	renamed->format = stored->format;
	renamed->compressed = stored->compressed;
	renamed->gcov.version = stored->gcov.version;
	name_map = sp_stored_profile__map_names(renamed, stored);
	for (u32 name = 1; name < check->index.nr_names; name++) {
		const struct sp_stale_function *function = &check->staleness.functions[name];
		const char *new_name =
			sp_string_pool__get(&check->binary.program.names, function->binary_name);

		if (!sp_stale_function__is_renamable(function))
			continue;
		name_map[name] = sp_string_pool__intern(&renamed->names, new_name);
		if (strstr(new_name, SP_UNIQUE_SUFFIX))
			renamed->has_unique_suffixes = true;
		if (check->index.functions[name].nr_instances)
			check->nr_renamed++;
	}
	sp_stored_profile__add_renamed(renamed, stored, 1, name_map, &conflicts);
	free(name_map);
}

static double check_renamed(struct check *check, struct sp_stored_profile *renamed)
{
	struct sp_function_index index;
	struct sp_staleness staleness;
	double share;

	sp_function_index__init(&index, &renamed->profile);
	sp_staleness__init(&staleness, &index, &check->binary.outline,
			   renamed->has_unique_suffixes);
	share = get_matched_share(&staleness);
	sp_staleness__exit(&staleness);
	sp_function_index__exit(&index);
	return share;
}

/* With -o, --min-match applies to the output, which is written only if it passes. */
static int check_min_match(const struct check *check, double share)
{
	if (check->min_match && check->incompatibility)
		return sp_error(-EINVAL, "%s does not apply: %s", check->stored.path,
				check->incompatibility);
	if (share < check->min_match)
		return sp_error(
			-EINVAL,
			"%.2f%% of the samples of %s match %s%s, which is below --min-match=%g",
			100 * share, check->stored.path, check->binary.path,
			check->output_path ? " after renaming" : "", check->min_match);
	return 0;
}

static int write_renamed(struct check *check, const char *input_path)
{
	struct sp_output_set outputs = {};
	struct sp_stored_profile renamed;
	struct sp_output *output = NULL;
	int err;

	rename_functions(check, &renamed);
	check->output_share = check_renamed(check, &renamed);
	sp_output_set__protect(&outputs, input_path);
	err = check_min_match(check, check->output_share);
	if (!err) {
		output = sp_output_set__open(&outputs, check->output_path);
		err = output ? sp_stored_profile__write(&renamed, output,
							check->binary.request.jobs) :
			       -EIO;
	}
	if (!err)
		err = sp_output_set__commit(&outputs);
	sp_output_set__exit(&outputs);
	sp_stored_profile__exit(&renamed);
	return err;
}

static void print_header(const struct check *check, bool has_output)
{
	sp_stored_profile__print_header(&check->stored, &check->index);
	sp_print_line("#");
	sp_print_line("# %.2f%% of the samples match %s",
		      100 * get_matched_share(&check->staleness), check->binary.path);
	if (check->incompatibility)
		sp_print_line("# However, %s", check->incompatibility);
	if (has_output)
		sp_print_line("# %.2f%% match in %s, which renames %u function%s",
			      100 * check->output_share, check->output_path, check->nr_renamed,
			      check->nr_renamed == 1 ? "" : "s");
}

static void begin_json(const struct check *check, bool has_output)
{
	struct json_object *members = json_object_new_object();

	sp_json__add(members, "matched_share",
		     sp_json__new_double(get_matched_share(&check->staleness)));
	sp_json__add_count(members, "matched_samples", check->staleness.matched_samples);
	sp_json__add_count(members, "samples", check->index.samples);
	sp_json__add(members, "profile", sp_stored_profile__to_json(&check->stored));
	sp_json__add_string(members, "binary", check->binary.path);
	sp_json__add_string(members, "incompatibility", check->incompatibility);
	if (has_output) {
		struct json_object *output =
			sp_json__add(members, "output", json_object_new_object());

		sp_json__add_string(output, "path", check->output_path);
		sp_json__add(output, "matched_share", sp_json__new_double(check->output_share));
		sp_json__add_count(output, "renamed_functions", check->nr_renamed);
	}
	sp_profile_report__begin_json(members);
}

static int run_check(struct check *check, const char *path)
{
	int err = sp_stored_profile__read(&check->stored, path);

	if (!err)
		err = sp_whole_binary__load(&check->binary, &check->stored, /*needs_source=*/false);
	if (err)
		return err;
	sp_function_index__init(&check->index, &check->stored.profile);
	if (!check->index.samples)
		return sp_error(-ENODATA, "%s has no samples", check->stored.path);
	sp_staleness__init(&check->staleness, &check->index, &check->binary.outline,
			   check->stored.has_unique_suffixes);
	check->incompatibility = find_incompatibility(check);
	if (check->output_path)
		err = write_renamed(check, path);
	else
		err = check_min_match(check, get_matched_share(&check->staleness));

	sp_profile_report__start_pager(&check->report);
	if (check->report.as_json)
		begin_json(check, check->output_path && !err);
	else
		print_header(check, check->output_path && !err);
	sp_print_stale_functions(&check->report, &check->staleness, &check->binary.program.names);
	if (check->report.as_json)
		sp_profile_report__end_json();
	return err;
}

static int parse_min_match(const struct option *option, const char *text, int unset)
{
	if (unset || sp_parse_real(text, 1, option->value))
		return 0;
	return sp_error(-1, "invalid --min-match=%s: must be a ratio from 0 to 1, such as 0.9",
			text);
}

int sp_cmd_check(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf sprofgen check -i <profile> --binary <file> [<options>]", NULL
	};
	struct sp_option_list list = {};
	struct check check = {};
	const char *path = NULL;
	const struct option options[] = {
		OPT_CALLBACK(0, "min-match", &check.min_match, "ratio",
			     "exit with status 1 if a smaller share matches", parse_min_match),
		OPT_STRING('o', "output", &check.output_path, "file",
			   "write the profile with the binary's .__uniq. suffixes and Rust hashes"),
		OPT_END()
	};
	int err;

	sp_option_list__add_profile(&list, &path);
	sp_option_list__add(&list, options);
	sp_profile_report__add_options(&check.report, &list);
	sp_whole_binary__add_options(&check.binary, &list);
	argc = sp_option_list__parse(&list, argc, argv, usage, NULL);
	path = sp_get_profile_path(path, argc, argv, usage);
	if (!check.binary.path)
		sp_exit_with_usage(usage, "--binary is required");
	if (check.output_path && sp_output_names_collide(check.output_path, "-"))
		sp_exit_with_usage(usage,
				   "-o must name a file, since the report goes to standard output");

	err = run_check(&check, path);
	free(check.incompatibility);
	sp_staleness__exit(&check.staleness);
	sp_function_index__exit(&check.index);
	sp_whole_binary__exit(&check.binary);
	sp_stored_profile__exit(&check.stored);
	return err ? 1 : 0;
}
