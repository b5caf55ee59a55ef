/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Option parsing for all subcommands, including those that read no recording. As in the rest of
 * perf, a usage error ends the process with status 129.
 */
#ifndef __SPROFGEN_CMD_OPTIONS_H
#define __SPROFGEN_CMD_OPTIONS_H

#include <subcmd/parse-options.h>

#include "util/sprofgen/base/mem.h"

/* A boolean option that also accepts =0, =1, =true and =false, as llvm-profgen's options do. */
int sp_parse_bool_option(const struct option *option, const char *text, int unset);
#define SP_OPT_BOOL_SET(name, variable, was_set, text) {				\
	.type = OPTION_CALLBACK, .long_name = (name), .argh = "0|1", .help = (text),	\
	.value = check_vtype(variable, bool *), .set = (was_set),			\
	.callback = sp_parse_bool_option, .flags = PARSE_OPT_OPTARG }
#define SP_OPT_BOOL(name, variable, text) SP_OPT_BOOL_SET(name, variable, NULL, text)

/* An OPT_CALLBACK() handler that stores a finite number above 0 in a double. */
int sp_parse_positive_option(const struct option *option, const char *text, int unset);

/* Options in the order of -h. All zeroes is an empty list. */
DEFINE_VEC(sp_option_list, struct option);

/* Appends the entries of @options that precede OPT_END(). */
void sp_option_list__add(struct sp_option_list *list, const struct option *options);
/* Appends -j, which is stored in @jobs, and perf's -q and -v. */
void sp_option_list__add_common(struct sp_option_list *list, unsigned int *jobs);

/**
 * sp_option_list__parse() - parse a command line, and free @list
 * @list: the options
 * @argc: the number of elements in @argv
 * @argv: the subcommand's name and arguments; on return, the positional arguments
 * @usage: the usage lines, ending with NULL
 * @subcommands: the names that shell completion offers, ending with NULL, or NULL
 *
 * Return: the number of positional arguments.
 */
int sp_option_list__parse(struct sp_option_list *list, int argc, const char **argv,
			  const char *const *usage, const char *const *subcommands);

/* Returns the number of threads for -j @jobs, where 0 stands for all available CPUs. */
unsigned int sp_resolve_jobs(unsigned int jobs);

/* Prints the error and the first line of @usage, and exits with status 129. */
void sp_exit_with_usage(const char *const *usage, const char *fmt, ...) __printf(2, 3) __noreturn;

#endif /* __SPROFGEN_CMD_OPTIONS_H */
