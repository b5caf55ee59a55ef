// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen record: runs perf record, with defaults that suit this machine. */
#include <errno.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/callchain.h"
#include "util/config.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/record.h"
#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/shell-quote.h"
#include "util/sprofgen/cmd/record-backup.h"
#include "util/sprofgen/cmd/record-monitor.h"
#include "util/sprofgen/cmd/record-pmu.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/session/events.h"

#define KERNEL_OPTION "kernel"
#define DEFAULT_OUTPUT "perf.data"

/* The settings that the user's options determine. */
enum {
	GIVEN_EVENT = 1 << 0,
	GIVEN_PERIOD = 1 << 1,
	GIVEN_FREQUENCY = 1 << 2,
	GIVEN_CALLCHAINS = 1 << 3,
	GIVEN_CALLCHAIN_LEVEL = 1 << 4,
	GIVEN_BRANCHES = 1 << 5,
	GIVEN_TASKS = 1 << 6,
	GIVEN_CPUS = 1 << 7,
	GIVEN_KERNEL = 1 << 8,
	GIVEN_USER = 1 << 9,
	GIVEN_QUIET = 1 << 10,
	GIVEN_DRY_RUN = 1 << 11,
};

static const struct {
	const char *name;
	unsigned int flag;
} option_flags[] = {
	{ "event", GIVEN_EVENT },
	{ "pfm-events", GIVEN_EVENT },
	{ "count", GIVEN_PERIOD },
	{ "freq", GIVEN_FREQUENCY },
	{ "g", GIVEN_CALLCHAINS },
	{ "call-graph", GIVEN_CALLCHAINS },
	{ "user-callchains", GIVEN_CALLCHAIN_LEVEL },
	{ "kernel-callchains", GIVEN_CALLCHAIN_LEVEL },
	{ "branch-any", GIVEN_BRANCHES },
	{ "branch-filter", GIVEN_BRANCHES },
	{ "pid", GIVEN_TASKS },
	{ "tid", GIVEN_TASKS },
	{ "uid", GIVEN_TASKS },
	{ "per-thread", GIVEN_TASKS },
	{ "all-cpus", GIVEN_CPUS },
	{ "cpu", GIVEN_CPUS },
	{ "all-kernel", GIVEN_KERNEL },
	{ KERNEL_OPTION, GIVEN_KERNEL },
	{ "all-user", GIVEN_USER },
	{ "quiet", GIVEN_QUIET },
	{ "dry-run", GIVEN_DRY_RUN },
};

struct user_options {
	unsigned int given;
	const char *output, *call_graph; /* NULL if not given */
};

DEFINE_VEC(arg_list, const char *);

static const char *const usage_lines[] = {
	"perf sprofgen record [--kernel] [<options of perf record>] [--] <command>", NULL
};

static int note_option(const struct option *option, const char *value, int unset)
{
	const char letter[] = { option->short_name, '\0' };
	const char *name = option->long_name ?: letter;
	struct user_options *user = option->value;

	for (size_t i = 0; !unset && i < ARRAY_SIZE(option_flags); i++) {
		if (!strcmp(option_flags[i].name, name))
			user->given |= option_flags[i].flag;
	}
	if (!strcmp(name, "output"))
		user->output = value;
	if (!strcmp(name, "call-graph"))
		user->call_graph = value;
	return 0;
}

/*
 * Fills @user by parsing @argv with a copy of perf record's option table, so that every spelling
 * of an option is recognized. Returns the number of arguments in the command to record.
 */
static int scan_options(int argc, const char **argv, struct user_options *user)
{
	/* Static, because the parser can exit while these are in use. */
	static DECLARE_VEC(struct option) options;
	static struct arg_list args;

	sp_vec__push(&options, OPT_CALLBACK_NOOPT(0, KERNEL_OPTION, user, NULL,
						  "record the kernel and its modules, on all CPUs",
						  note_option));
	for (const struct option *real = record_options; real->type != OPTION_END; real++) {
		bool has_no_value = real->type == OPTION_BOOLEAN || real->type == OPTION_INCR;
		struct option option = *real;

		option.type = OPTION_CALLBACK;
		option.callback = note_option;
		option.value = user;
		option.set = NULL;
		option.flags |= PARSE_OPT_HIDDEN | (has_no_value ? PARSE_OPT_NOARG : 0);
		if (real->type != OPTION_GROUP)
			sp_vec__push(&options, option);
	}
	sp_vec__push(&options, OPT_END());
	memcpy(sp_vec__extend(&args, argc + 1), argv, argc * sizeof(*argv));

	argc = parse_options(argc, args.v, options.v, usage_lines, PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc && !(user->given & (GIVEN_TASKS | GIVEN_CPUS | GIVEN_KERNEL)))
		usage_with_options_msg(usage_lines, options.v,
				       "give a command to record, or -p or -a");
	sp_vec__free(&options);
	sp_vec__free(&args);
	return argc;
}

static const char *get_privilege_levels(unsigned int given)
{
	if (given & GIVEN_KERNEL)
		return "k";
	if ((given & GIVEN_CPUS) && !(given & GIVEN_USER) && perf_event_paranoid_check(1))
		return "";
	return "u";
}

/* Without --call-graph, -g takes its mode from the perf config file. */
static bool uses_dwarf_callchains(const struct user_options *user)
{
	char mode[8] = "";

	if (user->call_graph)
		return strstarts(user->call_graph, "dwarf");
	if (perf_config_scan("record.call-graph", "%7s", mode) == 1)
		return strstarts(mode, "dwarf");
	return callchain_param.record_mode == CALLCHAIN_DWARF;
}

/* The kernel rejects a request for kernel callchains from a user who may not sample the kernel. */
static bool needs_user_callchains(unsigned int given)
{
	if (given & GIVEN_CALLCHAIN_LEVEL)
		return false;
	if (!perf_event_paranoid_check(1))
		return true;
	return !(given & GIVEN_EVENT) && *get_privilege_levels(given) == 'u';
}

static int check_options(unsigned int given)
{
	bool has_branches = (given & GIVEN_BRANCHES) || !(given & GIVEN_EVENT);
	bool all_tasks = !(given & GIVEN_TASKS) && (given & (GIVEN_CPUS | GIVEN_KERNEL));

	if ((given & GIVEN_FREQUENCY) && has_branches && sp_pmu__has_brs())
		return sp_error(
			-EINVAL,
			"cannot use -F: AMD BRS records branch stacks only with a fixed period. Use -c instead");
	if (given & GIVEN_DRY_RUN)
		return 0;
	return sp_check_record_permission(all_tasks, given & GIVEN_KERNEL);
}

static void add_option(struct arg_list *args, const char *option, const char *value)
{
	sp_vec__push(args, option);
	sp_vec__push(args, value);
}

static void add_default_args(struct arg_list *args, const struct sp_sampling_config *sampling,
			     const struct user_options *user)
{
	unsigned int given = user->given;
	/* perf's default is a frequency, which BRS does not support. */
	bool needs_period = !(given & GIVEN_EVENT) ||
			    ((given & GIVEN_BRANCHES) && sp_pmu__has_brs());

	if (!(given & GIVEN_EVENT))
		add_option(args, "-e", sampling->events);
	if (needs_period && !(given & (GIVEN_PERIOD | GIVEN_FREQUENCY)))
		add_option(args, "-c", sampling->period);
	if (!(given & (GIVEN_EVENT | GIVEN_BRANCHES)) && sampling->branches)
		sp_vec__push(args, "-b");
	if (!(given & GIVEN_CALLCHAINS))
		sp_vec__push(args, "-g");
	if (needs_user_callchains(given))
		sp_vec__push(args, "--user-callchains");
	if ((given & GIVEN_KERNEL) && !(given & (GIVEN_TASKS | GIVEN_CPUS)))
		sp_vec__push(args, "-a");
	/* Without -o, piping the command's output to a log would send the recording there. */
	if (!user->output)
		add_option(args, "-o", DEFAULT_OUTPUT);
}

static void print_command(const struct arg_list *args)
{
	struct sp_buffer line = {};

	sp_vec__for_each(arg, args) {
		char *quoted = sp_shell_quote(*arg);

		sp_buffer__append_str(&line, " ");
		sp_buffer__append_str(&line, quoted);
		free(quoted);
	}
	sp_vec__push(&line, 0);
	sp_note("perf%s", (char *)line.v);
	sp_vec__free(&line);
}

/* Returns the exit status. */
static int run_perf_record(struct arg_list *args, const struct user_options *user)
{
	struct sp_record_result result;
	int status;

	if (!(user->given & GIVEN_DRY_RUN) &&
	    sp_record_backup__begin(user->output ?: DEFAULT_OUTPUT))
		return 1;
	sp_vec__push(args, NULL);
	sp_record_monitor__start();
	status = cmd_record(args->nr - 1, args->v);
	result = sp_record_monitor__stop();

	if (!result.is_complete || ((status || result.was_signaled) && result.has_few_samples))
		sp_record_backup__restore(result.is_complete);
	else
		sp_record_backup__commit();
	sp_note_throttling("this recording", result.nr_throttles);
	return status < 0 ? 1 : status;
}

int sp_cmd_record(int argc, const char **argv)
{
	/* Static, because perf record keeps pointers into these until the process exits. */
	static struct sp_sampling_config sampling;
	static struct arg_list args;
	struct user_options user = {};
	int command_index = argc - scan_options(argc, argv, &user);
	struct sp_sampling_request request = {
		.levels = get_privilege_levels(user.given),
		/*
		 * A precise sample has the IP from before the instruction and the SP from after it.
		 * At a call or a return, DWARF unwinding would read the wrong stack slot.
		 */
		.allow_precise = !uses_dwarf_callchains(&user),
		.probe = !(user.given & (GIVEN_EVENT | GIVEN_DRY_RUN)),
	};

	quiet = user.given & GIVEN_QUIET;
	if (check_options(user.given))
		return 1;
	sampling = sp_sampling_config__select(&request);
	sp_vec__push(&args, "record");
	add_default_args(&args, &sampling, &user);
	for (int i = 1; i < argc; i++) {
		if (i >= command_index || strcmp(argv[i], "--" KERNEL_OPTION))
			sp_vec__push(&args, argv[i]);
	}
	sp_note("Sampling with %s:", user.given & GIVEN_EVENT ? "your events" : sampling.name);
	print_command(&args);
	return run_perf_record(&args, &user);
}
