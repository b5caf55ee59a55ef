/* SPDX-License-Identifier: GPL-2.0 */
/* Each subcommand takes its name and arguments in @argv, and returns the exit status. */
#ifndef __SPROFGEN_CMD_SUBCOMMANDS_H
#define __SPROFGEN_CMD_SUBCOMMANDS_H

/* The default subcommand. @usage and @subcommands describe all of them, and end with NULL. */
int sp_cmd_convert(int argc, const char **argv, const char *const *usage,
		   const char *const *subcommands);
int sp_cmd_record(int argc, const char **argv);
int sp_cmd_list(int argc, const char **argv);
int sp_cmd_branches(int argc, const char **argv);
int sp_cmd_aggregate(int argc, const char **argv);
int sp_cmd_show(int argc, const char **argv);
int sp_cmd_diff(int argc, const char **argv);
int sp_cmd_merge(int argc, const char **argv);
int sp_cmd_check(int argc, const char **argv);

#endif /* __SPROFGEN_CMD_SUBCOMMANDS_H */
