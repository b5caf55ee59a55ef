// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/stage-timer.h"

#include "util/time-utils.h"

void sp_stage_timer__init(struct sp_stage_timer *timer)
{
	*timer = (struct sp_stage_timer){ .last_nsec = rdclock() };
}

void sp_stage_timer__end_stage(struct sp_stage_timer *timer, const char *name)
{
	u64 now = rdclock();
	struct sp_stage_time *stage;
	size_t i = 0;

	while (i < timer->stages.nr && strcmp(timer->stages.v[i].name, name))
		i++;
	stage = sp_vec__get_or_grow(&timer->stages, i);
	stage->name = name;
	stage->nsec += now - timer->last_nsec;
	timer->last_nsec = now;
}

void sp_stage_timer__exit(struct sp_stage_timer *timer)
{
	sp_vec__free(&timer->stages);
}
