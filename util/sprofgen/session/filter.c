// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/filter.h"

#include <errno.h>
#include <linux/bitmap.h>

#include "perf.h"
#include "util/intlist.h"
#include "util/session.h"
#include "util/sprofgen/base/message.h"
#include "util/strlist.h"
#include "util/symbol_conf.h"
#include "util/thread.h"
#include "util/time-utils.h"

bool sp_filter__needs_order(const struct sp_reader_config *config)
{
	return config->switch_on || config->switch_off || symbol_conf.comm_list;
}

int sp_filter__init(struct sp_filter *filter, const struct sp_reader_config *config,
		    struct perf_session *session)
{
	int capacity;

	filter->evswitch.on_name = config->switch_on;
	filter->evswitch.off_name = config->switch_off;
	if (evswitch__init(&filter->evswitch, session->evlist, stderr))
		return -ENOENT;
	if (config->cpus) {
		filter->cpus = sp_new_array(filter->cpus, BITS_TO_LONGS(MAX_NR_CPUS));
		if (perf_session__cpu_bitmap(session, config->cpus, filter->cpus))
			return sp_error(
				-EINVAL,
				"cannot apply --cpu=%s. It takes a list such as 0,2-3, and a recording made with -a or --sample-cpu",
				config->cpus);
	}
	if (config->times && perf_time__parse_for_ranges(config->times, session, &filter->times,
							 &capacity, &filter->nr_times))
		return sp_error(
			-EINVAL,
			"cannot apply --time=%s. It takes START,STOP in seconds, or percentages such as 10%%-50%%",
			config->times);
	return 0;
}

void sp_filter__exit(struct sp_filter *filter)
{
	free(filter->cpus);
	free(filter->times);
	memset(filter, 0, sizeof(*filter));
}

bool sp_filter__is_switched_off(struct sp_filter *filter, struct evsel *evsel)
{
	/* With only --switch-off, evswitch__discard() drops nothing after that event. */
	return evswitch__discard(&filter->evswitch, evsel) || filter->evswitch.discarding;
}

static bool is_comm_filtered(const struct perf_sample *sample, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	bool is_filtered = !thread || thread__is_filtered(thread);

	thread__put(thread);
	return is_filtered;
}

bool sp_filter__rejects(const struct sp_filter *filter, const struct perf_sample *sample,
			struct machine *machine)
{
	return (symbol_conf.pid_list && !intlist__has_entry(symbol_conf.pid_list, sample->pid)) ||
	       (symbol_conf.tid_list && !intlist__has_entry(symbol_conf.tid_list, sample->tid)) ||
	       (filter->cpus &&
		(sample->cpu >= MAX_NR_CPUS || !test_bit(sample->cpu, filter->cpus))) ||
	       (filter->times &&
		perf_time__ranges_skip_sample(filter->times, filter->nr_times, sample->time)) ||
	       (symbol_conf.comm_list && is_comm_filtered(sample, machine));
}
