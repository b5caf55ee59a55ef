/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With --tail-synthesize or --overwrite, the records that describe running tasks follow their
 * samples. A preliminary pass collects them, and the next pass replays them where they apply: at
 * the start, or after the last fork or exec of their process.
 */
#ifndef __SPROFGEN_SESSION_TAIL_SIDEBAND_H
#define __SPROFGEN_SESSION_TAIL_SIDEBAND_H

#include "util/sprofgen/session/sideband.h"

struct perf_session;

/**
 * struct sp_tail_sideband - The synthesized records. All zeroes is the initial state.
 * @data: Copies of the records.
 * @records: For each record, its pid and its offset in @data.
 * @start_times: From 1 + pid to the time of the last fork or exec of that process.
 */
struct sp_tail_sideband {
	struct sp_buffer data;
	DECLARE_VEC(struct sp_tail_record {
		u32 pid;
		size_t offset;
	}) records;
	struct sp_map start_times;
};

bool sp_session__has_tail_sideband(struct perf_session *session);
/* Whether a sideband record was synthesized by perf record. Such records have no timestamp. */
bool sp_sample__is_synthesized(const struct perf_sample *sample);

/* Call for each sideband record of the host in the preliminary pass. */
void sp_tail_sideband__collect(struct sp_tail_sideband *tail, const union perf_event *event,
			       const struct perf_sample *sample);
/* Call once, before the first record of the next pass. These return 0 or a negative errno. */
int sp_tail_sideband__replay_start(struct sp_tail_sideband *tail, struct sp_sideband *sideband,
				   struct machine *machine);
/* Call after @sideband has processed @event. */
int sp_tail_sideband__replay_after(struct sp_tail_sideband *tail, struct sp_sideband *sideband,
				   struct machine *machine, const union perf_event *event,
				   u64 time);
void sp_tail_sideband__exit(struct sp_tail_sideband *tail);

#endif /* __SPROFGEN_SESSION_TAIL_SIDEBAND_H */
