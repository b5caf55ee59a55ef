// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/session-options.h"

#include <errno.h>

#include "util/auxtrace.h"
#include "util/sprofgen/base/message.h"
#include "util/symbol.h"
#include "util/util.h"

/*
 * Synthesize a sample every 1009 instructions, which covers much of a short trace, with a branch
 * stack and a callchain as deep as those that hardware records.
 */
#define DEFAULT_ITRACE "i1009il64g127e"

static struct perf_debuginfod debuginfod;
static struct itrace_synth_opts itrace;

void sp_session_options__add_options(struct sp_option_list *list, struct sp_reader_config *config)
{
	const struct option options[] = {
		OPT_GROUP("Selecting samples"),
		OPT_STRING(0, "event", &config->event, "event", "use this event's samples"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "only these processes"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "only these threads"),
		OPT_STRING('c', "comms", &symbol_conf.comm_list_str, "comm[,comm...]",
			   "only these commands"),
		OPT_STRING('C', "cpu", &config->cpus, "cpus", "only these CPUs"),
		OPT_STRING(0, "time", &config->times, "start,stop", "only this time range"),
		OPT_STRING(0, "switch-on", &config->switch_on, "event", "only after this event"),
		OPT_STRING(0, "switch-off", &config->switch_off, "event", "only until this event"),
		OPT_CALLBACK_OPTARG(0, "itrace", &itrace, NULL, "opts",
				    "how to sample a hardware trace (default: " DEFAULT_ITRACE ")",
				    itrace_parse_synth_opts),
		OPT_GROUP("The kernel"),
		SP_OPT_BOOL("kernel", &config->kernel,
			      "profile vmlinux; with --all, it and its modules only"),
		OPT_STRING('k', "vmlinux", &config->vmlinux, "file",
			   "the recorded kernel; alone, it implies --kernel"),
		OPT_GROUP("Finding files"),
		OPT_CALLBACK(0, "symfs", NULL, "directory", "look for files under this directory",
			     symbol__config_symfs),
		OPT_STRING_OPTARG_SET(0, "debuginfod", &debuginfod.urls, &debuginfod.set, "urls",
				      "fetch missing files from debuginfod servers", "system"),
		OPT_BOOLEAN('f', "force", &config->force, "read recordings that another user owns"),
		OPT_END()
	};

	sp_option_list__add(list, options);
}

const char *sp_session_options__get_filter(const struct sp_reader_config *config)
{
	const struct {
		const char *name, *value;
	} filters[] = {
		{ "pid", symbol_conf.pid_list_str },
		{ "tid", symbol_conf.tid_list_str },
		{ "comms", symbol_conf.comm_list_str },
		{ "cpu", config->cpus },
		{ "time", config->times },
		{ "switch-on", config->switch_on },
		{ "switch-off", config->switch_off },
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (filters[i].value)
			return filters[i].name;
	}
	return NULL;
}

int sp_session_options__init(struct sp_reader_config *config)
{
	if (!itrace.set)
		itrace_do_parse_synth_opts(&itrace, DEFAULT_ITRACE, /*unset=*/0);
	config->itrace = &itrace;
	perf_debuginfod_setup(&debuginfod);
	symbol_conf.try_vmlinux_path = false;
	if (symbol__init(NULL))
		return sp_error(-EINVAL,
				"invalid --pid or --tid: must be numbers, separated by commas");
	return 0;
}

void sp_session_options__exit(void)
{
	symbol__exit();
}
