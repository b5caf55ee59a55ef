/* SPDX-License-Identifier: GPL-2.0 */
/* Applies perf's usual sample filters. The pid, tid and command filters are in symbol_conf. */
#ifndef __SPROFGEN_SESSION_FILTER_H
#define __SPROFGEN_SESSION_FILTER_H

#include "util/evswitch.h"
#include "util/sprofgen/session/reader.h"

struct machine;
struct perf_sample;
struct perf_session;

/**
 * struct sp_filter - The filters of one session. All zeroes is the initial state.
 * @evswitch: The state of --switch-on and --switch-off.
 * @cpus: The bitmap of --cpu, or NULL. Owned by the filter.
 * @times: The intervals of --time, or NULL. Owned by the filter.
 * @nr_times: The length of @times.
 */
struct sp_filter {
	struct evswitch evswitch;
	unsigned long *cpus;
	struct perf_time_interval *times;
	int nr_times;
};

/* Whether a filter in @config requires samples in time order. */
bool sp_filter__needs_order(const struct sp_reader_config *config);

/* Call once the events of @session are known. Prints a message if it returns a negative errno. */
int sp_filter__init(struct sp_filter *filter, const struct sp_reader_config *config,
		    struct perf_session *session);
void sp_filter__exit(struct sp_filter *filter);

/* Call for every sample, because a sample of any event can change the switch state. */
bool sp_filter__is_switched_off(struct sp_filter *filter, struct evsel *evsel);
bool sp_filter__rejects(const struct sp_filter *filter, const struct perf_sample *sample,
			struct machine *machine);

#endif /* __SPROFGEN_SESSION_FILTER_H */
