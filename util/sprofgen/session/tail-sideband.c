// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/tail-sideband.h"

#include <linux/string.h>

#include "util/env.h"
#include "util/event.h"
#include "util/sample.h"
#include "util/session.h"

/* Only the command line shows this. perf accepts any unique prefix of an option. */
bool sp_session__has_tail_sideband(struct perf_session *session)
{
	const struct perf_env *env = session->machines.host.env;

	for (int i = 0; env && env->cmdline_argv && i < env->nr_cmdline; i++) {
		const char *arg = env->cmdline_argv[i];

		if (!strcmp(arg, "--"))
			break;
		if (strstarts(arg, "--ta") || strstarts(arg, "--ov"))
			return true;
	}
	return false;
}

bool sp_sample__is_synthesized(const struct perf_sample *sample)
{
	return !sample->time;
}

static bool is_mmap(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2;
}

/* Whether @event gives its process a new address space. */
static bool starts_process(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_COMM)
		return event->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	return event->header.type == PERF_RECORD_FORK && event->fork.pid != event->fork.ppid;
}

/* All records about a task start with its pid. */
static u32 get_pid(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_KSYMBOL ? (u32)-1 : event->comm.pid;
}

void sp_tail_sideband__collect(struct sp_tail_sideband *tail, const union perf_event *event,
			       const struct perf_sample *sample)
{
	size_t size = PERF_ALIGN(event->header.size, sizeof(u64));

	if (sp_sample__is_synthesized(sample)) {
		sp_vec__push(&tail->records, { .pid = get_pid(event), .offset = tail->data.nr });
		memcpy(sp_vec__extend(&tail->data, size), event, event->header.size);
	} else if (starts_process(event)) {
		u64 *time = sp_map__findnew(&tail->start_times, get_pid(event) + 1ULL);

		*time = max(*time, sample->time);
	}
}

static union perf_event *get_event(struct sp_tail_sideband *tail,
				   const struct sp_tail_record *record)
{
	return (void *)tail->data.v + record->offset;
}

static int replay_event(union perf_event *event, u64 time, struct sp_sideband *sideband,
			struct machine *machine)
{
	struct perf_sample sample = {
		.time = time,
		.cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};

	return sp_sideband__process(sideband, event, &sample, machine);
}

int sp_tail_sideband__replay_start(struct sp_tail_sideband *tail, struct sp_sideband *sideband,
				   struct machine *machine)
{
	sp_vec__for_each(record, &tail->records) {
		union perf_event *event = get_event(tail, record);
		int err;

		if (is_mmap(event) && sp_map__get(&tail->start_times, record->pid + 1ULL))
			continue;
		err = replay_event(event, 0, sideband, machine);
		if (err)
			return err;
	}
	sp_vec__sort_by(&tail->records, pid);
	return 0;
}

int sp_tail_sideband__replay_after(struct sp_tail_sideband *tail, struct sp_sideband *sideband,
				   struct machine *machine, const union perf_event *event, u64 time)
{
	u32 pid = get_pid(event);
	int err = 0;

	if (!starts_process(event) || sp_map__get(&tail->start_times, pid + 1ULL) != time)
		return 0;
	for (size_t i = sp_vec__lower_bound(&tail->records, pid, pid);
	     !err && i < tail->records.nr && tail->records.v[i].pid == pid; i++) {
		union perf_event *replayed = get_event(tail, &tail->records.v[i]);

		if (is_mmap(replayed))
			err = replay_event(replayed, time, sideband, machine);
	}
	return err;
}

void sp_tail_sideband__exit(struct sp_tail_sideband *tail)
{
	sp_vec__free(&tail->data);
	sp_vec__free(&tail->records);
	sp_map__exit(&tail->start_times);
}
