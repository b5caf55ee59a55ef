/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watches the records of perf record, and identifies each file while it is mapped.
 *
 * The kernel puts the build ID of a file into its mapping record. A record without one has the
 * file's inode instead. For each such inode the monitor adds an identity record (see
 * session/file-identity.h). It keeps the files open, and finally copies those that perf cannot
 * cache by path to the build ID cache: files without a build ID, and deleted or replaced files.
 */
#ifndef __SPROFGEN_CMD_RECORD_MONITOR_H
#define __SPROFGEN_CMD_RECORD_MONITOR_H

#include <linux/types.h>
#include <stdbool.h>

/**
 * struct sp_record_result - What the monitor has seen.
 * @is_complete: Whether perf record has finished an output file.
 * @was_signaled: Whether a signal ended perf record or the workload.
 * @has_few_samples: Whether the recording is certainly too short for a profile.
 * @nr_throttles: How often the kernel throttled sampling.
 */
struct sp_record_result {
	bool is_complete, was_signaled, has_few_samples;
	u64 nr_throttles;
};

/* Call these before and after cmd_record(). */
void sp_record_monitor__start(void);
struct sp_record_result sp_record_monitor__stop(void);

#endif /* __SPROFGEN_CMD_RECORD_MONITOR_H */
