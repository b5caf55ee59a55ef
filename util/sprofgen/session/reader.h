/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a recording through perf's session, and adds its samples to the counts of the targets in
 * a registry. The counterpart in llvm-profgen is PerfScriptReader.
 */
#ifndef __SPROFGEN_SESSION_READER_H
#define __SPROFGEN_SESSION_READER_H

#include "util/sprofgen/session/target-registry.h"
#include "util/sprofgen/unwind/unwinder.h"

struct itrace_synth_opts;

/**
 * struct sp_reader_config - The options that apply to reading. Strings are NULL if not given.
 * @unwind: How samples are counted.
 * @event: The value of --event.
 * @cpus: The value of --cpu.
 * @times: The value of --time.
 * @switch_on: The value of --switch-on.
 * @switch_off: The value of --switch-off.
 * @vmlinux: The value of --vmlinux.
 * @itrace: How samples are synthesized from a hardware trace.
 * @jobs: The maximum number of threads.
 * @kernel: Whether --kernel was given.
 * @force: Whether to read a recording that another user owns.
 */
struct sp_reader_config {
	struct sp_unwind_config unwind;
	const char *event;
	const char *cpus, *times, *switch_on, *switch_off;
	const char *vmlinux;
	struct itrace_synth_opts *itrace;
	unsigned int jobs;
	bool kernel, force;
};

/**
 * struct sp_read_result - The sum of all inputs read so far.
 * @registry: The binaries, with their counts.
 * @stats: The number of samples used, dropped and repaired.
 * @events: The names of the events that were counted.
 */
struct sp_read_result {
	struct sp_target_registry registry;
	struct sp_sample_stats stats;
	struct sp_string_pool events;
};

/**
 * sp_reader__read() - Add the samples of one recording to @result.
 * @config: The options.
 * @path: The recording, or "-" for standard input.
 * @result: The sum to add to. Its registry must be initialized.
 *
 * Return: 0, or a negative errno after printing a message. @result is then incomplete.
 */
int sp_reader__read(const struct sp_reader_config *config, const char *path,
		    struct sp_read_result *result);
void sp_read_result__exit(struct sp_read_result *result);

#endif /* __SPROFGEN_SESSION_READER_H */
