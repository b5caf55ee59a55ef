// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/options.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <strings.h>

#include "util/debug.h"
#include "util/sprofgen/base/message.h"

#define MAX_JOBS	256
#define EXIT_USAGE	129

int sp_parse_bool_option(const struct option *option, const char *text, int unset)
{
	bool *value = option->value;

	*value = text ? !strcmp(text, "1") || !strcasecmp(text, "true") : !unset;
	if (text && !*value && strcmp(text, "0") && strcasecmp(text, "false"))
		return sp_error(-1, "invalid --%s=%s: must be 0, 1, true or false",
				option->long_name, text);
	return 0;
}

int sp_parse_positive_option(const struct option *option, const char *text, int unset)
{
	double *value = option->value;
	char *end;

	if (unset)
		return -1;
	*value = strtod(text, &end);
	if (*end || !isfinite(*value) || *value <= 0)
		return sp_error(-1, "invalid --%s=%s: must be a number above 0, such as 0.25",
				option->long_name, text);
	return 0;
}

void sp_option_list__add(struct sp_option_list *list, const struct option *options)
{
	for (; options->type != OPTION_END; options++)
		sp_vec__push(list, *options);
}

void sp_option_list__add_common(struct sp_option_list *list, unsigned int *jobs)
{
	const struct option options[] = {
		OPT_UINTEGER('j', "jobs", jobs, "threads to use (default: all CPUs)"),
		OPT_BOOLEAN('q', "quiet", &quiet, "print only errors"),
		OPT_INCR('v', "verbose", &verbose, "print the duration of each stage, and more"),
		OPT_END()
	};

	sp_option_list__add(list, options);
}

int sp_option_list__parse(struct sp_option_list *list, int argc, const char **argv,
			  const char *const *usage, const char *const *subcommands)
{
	sp_vec__push(list, OPT_END());
	argc = parse_options_subcommand(argc, argv, list->v, subcommands, (const char **)usage, 0);
	sp_vec__free(list);
	if (quiet)
		perf_quiet_option();
	return argc;
}

/*
 * A container may have only some of its host's CPUs. sched_getaffinity() fails only if the host
 * has more CPUs than a cpu_set_t holds.
 */
static unsigned int count_available_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_JOBS : CPU_COUNT(&cpus);
}

unsigned int sp_resolve_jobs(unsigned int jobs)
{
	return min_t(unsigned int, jobs ?: count_available_cpus(), MAX_JOBS);
}

void sp_exit_with_usage(const char *const *usage, const char *fmt, ...)
{
	char text[3 * PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	sp_print_error("%s", text);
	fprintf(stderr, "\n Usage: %s\n See -h for the options.\n", usage[0]);
	exit(EXIT_USAGE);
}
