/* SPDX-License-Identifier: GPL-2.0 */
/* Selects the best sampling event that this machine's PMUs describe and the kernel accepts. */
#ifndef __SPROFGEN_CMD_RECORD_PMU_H
#define __SPROFGEN_CMD_RECORD_PMU_H

#include <stdbool.h>

/**
 * struct sp_sampling_request - The constraints on the event.
 * @levels: The event modifier for the privilege levels: "u", "k", or "" for both.
 * @allow_precise: Whether the event may be precise.
 * @probe: Whether to open each candidate, and skip it if that fails.
 */
struct sp_sampling_request {
	const char *levels;
	bool allow_precise, probe;
};

/**
 * struct sp_sampling_config - The options of perf record for one way of sampling.
 * @name: A description for the user.
 * @events: The value of -e. The caller frees it.
 * @period: The value of -c.
 * @branches: Whether to record branch stacks.
 */
struct sp_sampling_config {
	const char *name;
	char *events;
	const char *period;
	bool branches;
};

/* Prints a note for each better event that could not be opened. */
struct sp_sampling_config sp_sampling_config__select(const struct sp_sampling_request *request);

/* Whether branch stacks come from AMD BRS, for which the kernel rejects a sampling frequency. */
bool sp_pmu__has_brs(void);

/**
 * sp_check_record_permission() - Check that the kernel lets this user record.
 * @all_tasks: Whether all tasks on a CPU are recorded.
 * @kernel: Whether the kernel must be sampled.
 *
 * Return: 0, or -EACCES after printing the setting that is required.
 */
int sp_check_record_permission(bool all_tasks, bool kernel);

#endif /* __SPROFGEN_CMD_RECORD_PMU_H */
