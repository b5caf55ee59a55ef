/* SPDX-License-Identifier: GPL-2.0 */
/* Measures the wall time of each stage, for -v and --stats-json. */
#ifndef __SPROFGEN_BASE_STAGE_TIMER_H
#define __SPROFGEN_BASE_STAGE_TIMER_H

#include "util/sprofgen/base/mem.h"

struct sp_stage_timer {
	DECLARE_VEC(struct sp_stage_time {
		const char *name;
		u64 nsec;
	}) stages;
	u64 last_nsec;
};

void sp_stage_timer__init(struct sp_stage_timer *timer);
/* Adds the time since the previous call to the stage @name. @name must outlive @timer. */
void sp_stage_timer__end_stage(struct sp_stage_timer *timer, const char *name);
void sp_stage_timer__exit(struct sp_stage_timer *timer);

#endif /* __SPROFGEN_BASE_STAGE_TIMER_H */
