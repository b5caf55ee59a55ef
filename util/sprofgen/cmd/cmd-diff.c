// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen diff: the overlap of two stored profiles, and the functions that changed most. */
#include "util/sprofgen/cmd/profile-tools.h"
#include "util/sprofgen/cmd/subcommands.h"

static void print_header(const struct sp_profile_diff *diff,
			 const struct sp_stored_profile *profiles,
			 const struct sp_function_index *indexes)
{
	for (int side = 0; side < SP_NR_DIFF_SIDES; side++)
		sp_stored_profile__print_header(&profiles[side], &indexes[side]);
	sp_print_line("#");
	if (diff->has_comparable_locations)
		sp_print_line(
			"# Overlap: %.2f%% by location, %.2f%% by location and context, %.2f%% by function",
			100 * diff->overlap, 100 * diff->context_overlap,
			100 * diff->function_overlap);
	else
		sp_print_line("# Overlap: %.2f%% by function; lines cannot be compared with probes",
			      100 * diff->function_overlap);
	sp_print_line("#");
}

static void begin_json(const struct sp_profile_diff *diff, const struct sp_stored_profile *profiles)
{
	struct json_object *members = json_object_new_object();

	sp_json__add(members, "overlap", sp_json__new_double(diff->overlap));
	sp_json__add(members, "context_overlap",
		     diff->has_comparable_locations ? sp_json__new_double(diff->context_overlap) :
						      NULL);
	sp_json__add(members, "function_overlap", sp_json__new_double(diff->function_overlap));
	sp_json__add(members, "old", sp_stored_profile__to_json(&profiles[SP_DIFF_OLD]));
	sp_json__add(members, "new", sp_stored_profile__to_json(&profiles[SP_DIFF_NEW]));
	sp_profile_report__begin_json(members);
}

static void compare_profiles(struct sp_profile_report *report, struct sp_stored_profile *profiles)
{
	u32 *name_map =
		sp_stored_profile__map_names(&profiles[SP_DIFF_OLD], &profiles[SP_DIFF_NEW]);
	struct sp_function_index indexes[SP_NR_DIFF_SIDES];
	struct sp_profile_diff diff;

	for (int side = 0; side < SP_NR_DIFF_SIDES; side++)
		sp_function_index__init(&indexes[side], &profiles[side].profile);
	sp_profile_diff__init(&diff, &indexes[SP_DIFF_OLD], &indexes[SP_DIFF_NEW], name_map);

	sp_profile_report__start_pager(report);
	if (report->as_json)
		begin_json(&diff, profiles);
	else
		print_header(&diff, profiles, indexes);
	sp_print_profile_diff(report, &diff, &profiles[SP_DIFF_OLD].names);
	if (report->as_json)
		sp_profile_report__end_json();

	sp_profile_diff__exit(&diff);
	for (int side = 0; side < SP_NR_DIFF_SIDES; side++)
		sp_function_index__exit(&indexes[side]);
	free(name_map);
}

int sp_cmd_diff(int argc, const char **argv)
{
	static const char *const usage[] = {
		"perf sprofgen diff [<options>] <old profile> <new profile>", NULL
	};
	struct sp_stored_profile profiles[SP_NR_DIFF_SIDES] = {};
	struct sp_stored_profile *const pointers[] = { &profiles[SP_DIFF_OLD],
						       &profiles[SP_DIFF_NEW] };
	struct sp_option_list list = {};
	struct sp_profile_report report;
	unsigned int jobs = 0;
	int err;

	sp_profile_report__add_options(&report, &list);
	sp_option_list__add_common(&list, &jobs);
	argc = sp_option_list__parse(&list, argc, argv, usage, NULL);
	if (argc != SP_NR_DIFF_SIDES)
		sp_exit_with_usage(usage, "two profiles are required, not %d", argc);
	if (!strcmp(argv[SP_DIFF_OLD], "-") && !strcmp(argv[SP_DIFF_NEW], "-"))
		sp_exit_with_usage(usage, "standard input can be read only once");

	err = sp_read_profiles(pointers, argv, SP_NR_DIFF_SIDES, jobs);
	if (!err)
		compare_profiles(&report, profiles);
	for (int side = 0; side < SP_NR_DIFF_SIDES; side++)
		sp_stored_profile__exit(&profiles[side]);
	return err ? 1 : 0;
}
