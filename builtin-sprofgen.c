// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen: convert recordings to the sample profiles that compilers optimize with. */
#include <linux/kernel.h>
#include <string.h>

#include "builtin.h"
#include "util/sprofgen/base/mem.h"
#include "util/sprofgen/cmd/subcommands.h"

static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
	const char *usage;
} subcommands[] = {
	{ "record", sp_cmd_record, "perf sprofgen record [<perf record options>] [--] <command>" },
	{ "list", sp_cmd_list, "perf sprofgen list [<options>]" },
	{ "branches", sp_cmd_branches, "perf sprofgen branches [<options>]" },
	{ "aggregate", sp_cmd_aggregate, "perf sprofgen aggregate [<options>]" },
	{ "show", sp_cmd_show, "perf sprofgen show -i <profile> [<options>]" },
	{ "diff", sp_cmd_diff, "perf sprofgen diff [<options>] <old profile> <new profile>" },
	{ "merge", sp_cmd_merge, "perf sprofgen merge -i <profile>... -o <profile> [<options>]" },
	{ "check", sp_cmd_check, "perf sprofgen check -i <profile> --binary <file> [<options>]" },
};

int cmd_sprofgen(int argc, const char **argv)
{
	const char *usage[ARRAY_SIZE(subcommands) + 2] = { "perf sprofgen [<options>]" };
	const char *names[ARRAY_SIZE(subcommands) + 1] = {};

	sp_mem__init();
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (argc > 1 && !strcmp(argv[1], subcommands[i].name))
			return subcommands[i].run(argc - 1, argv + 1);
		names[i] = subcommands[i].name;
		usage[i + 1] = subcommands[i].usage;
	}
	return sp_cmd_convert(argc, argv, usage, names);
}
