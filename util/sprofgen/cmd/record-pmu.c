// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/record-pmu.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/sprofgen/base/mem.h"
#include "util/sprofgen/base/message.h"

/* Periods are prime, so that no loop aliases with them. Each gives a few thousand samples/s. */
#define BRANCH_PERIOD "100003"
#define CYCLE_PERIOD "1000003"
#define CLOCK_PERIOD "250007"
/* The period in the kernel's AutoFDO guide, for all CPUs over a long load test. */
#define KERNEL_BRANCH_PERIOD "500009"

/* In order of preference: events that count taken branches, then those that count all branches. */
static const struct {
	const char *event, *name;
} branch_events[] = {
	{ "br_inst_retired.near_taken", "Intel LBR" },
	{ "br_inst_retired.all_taken_branches", "Intel LBR" },
	{ "ex_ret_brn_tkn", "AMD LBRv2 or BRS" },
	{ "branch-brs", "AMD BRS" },
	{ "pc_write_retired", "Arm BRBE" },
	{ "br_retired", "Arm BRBE" },
	{ "br_inst_retired.all_branches", "Intel LBR" },
	{ "branch-instructions", "branch stacks" },
};

#define for_each_core_pmu(pmu)                                       \
	for (struct perf_pmu *pmu = perf_pmus__scan_core(NULL); pmu; \
	     pmu = perf_pmus__scan_core(pmu))

static int read_pmu_int(const struct perf_pmu *pmu, const char *file)
{
	int value;

	return perf_pmu__scan_file(pmu, file, "%d", &value) == 1 ? value : 0;
}

static bool has_branch_stacks(const struct perf_pmu *pmu)
{
	return read_pmu_int(pmu, "caps/branches") > 0;
}

bool sp_pmu__has_brs(void)
{
	for_each_core_pmu(pmu) {
		if (has_branch_stacks(pmu) && perf_pmu__have_event(pmu, "branch-brs"))
			return true;
	}
	return false;
}

/* Returns 0, or the negative errno of perf_event_open(). */
static int probe_attr(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.disabled = 1;
	fd = sys_perf_event_open(&attr, pid, cpu, /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

/* Opens the events of @config on this process. Returns 0 or a negative errno. */
static int probe_config(const struct sp_sampling_config *config)
{
	struct evlist *evlist = evlist__new();
	struct evsel *evsel;
	int err;

	if (!evlist)
		return -ENOMEM;
	err = parse_event(evlist, config->events) ? -EINVAL : 0;
	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr attr = evsel->core.attr;

		attr.sample_period = strtoull(config->period, NULL, 10);
		if (config->branches) {
			attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
			attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
		}
		if (!err)
			err = probe_attr(attr, /*pid=*/0, /*cpu=*/-1);
	}
	evlist__delete(evlist);
	return err;
}

/* Precision level 3 needs one particular counter, which may be in use. */
static const char *get_precise_modifier(const struct perf_pmu *pmu, bool precise)
{
	int max_precise = precise ? read_pmu_int(pmu, "caps/max_precise") : 0;

	if (max_precise >= 2)
		return "pp";
	return max_precise == 1 ? "p" : "";
}

static char *format_event(const char *event, const char *levels, const char *precise)
{
	return sp_asprintf("%s%s%s%s", event, *levels || *precise ? ":" : "", levels, precise);
}

/* Lists @event for each core PMU with branch stacks. Returns NULL if one of them lacks @event. */
static char *format_branch_events(const char *event, const char *levels, bool precise)
{
	char *list = NULL;

	for_each_core_pmu(pmu) {
		const char *modifier = get_precise_modifier(pmu, precise);
		char *previous = list;

		if (!has_branch_stacks(pmu))
			continue;
		if (!perf_pmu__have_event(pmu, event))
			list = NULL;
		else if (perf_pmus__num_core_pmus() == 1)
			list = format_event(event, levels, modifier);
		else
			list = sp_asprintf("%s%s%s/%s/%s%s", previous ?: "", previous ? "," : "",
					   pmu->name, event, levels, modifier);
		free(previous);
		if (!list)
			break;
	}
	return list;
}

DEFINE_VEC(candidates, struct sp_sampling_config);

/* Takes ownership of @config.events, which is NULL if the machine lacks the event. */
static void add_candidate(struct candidates *candidates, struct sp_sampling_config config)
{
	if (!config.events)
		return;
	if (candidates->nr && !strcmp(candidates->v[candidates->nr - 1].events, config.events))
		free(config.events);
	else
		sp_vec__push(candidates, config);
}

static void add_branch_candidate(struct candidates *candidates, size_t index, const char *levels,
				 bool precise)
{
	struct sp_sampling_config config = {
		.name = branch_events[index].name,
		.events = format_branch_events(branch_events[index].event, levels, precise),
		.period = *levels == 'k' ? KERNEL_BRANCH_PERIOD : BRANCH_PERIOD,
		.branches = true,
	};

	add_candidate(candidates, config);
}

static void add_cycles_candidate(struct candidates *candidates, const char *levels, bool precise)
{
	for_each_core_pmu(pmu) {
		struct sp_sampling_config config = {
			.name = "cycles, as branch stacks are not available",
			.period = CYCLE_PERIOD,
		};

		/* Without a core PMU, perf synthesizes one that has no files. */
		if (!read_pmu_int(pmu, "type"))
			continue;
		config.events = format_event("cycles", levels, get_precise_modifier(pmu, precise));
		add_candidate(candidates, config);
		return;
	}
}

struct sp_sampling_config sp_sampling_config__select(const struct sp_sampling_request *request)
{
	struct sp_sampling_config selected = {
		.name = "the timer, as hardware counters are not available",
		.period = CLOCK_PERIOD,
	};
	struct candidates candidates = {};

	/* A hypervisor can advertise PEBS or branch stacks that the guest cannot use. */
	for (size_t i = 0; i < ARRAY_SIZE(branch_events); i++) {
		add_branch_candidate(&candidates, i, request->levels, request->allow_precise);
		add_branch_candidate(&candidates, i, request->levels, /*precise=*/false);
	}
	add_cycles_candidate(&candidates, request->levels, request->allow_precise);
	add_cycles_candidate(&candidates, request->levels, /*precise=*/false);

	sp_vec__for_each(candidate, &candidates) {
		int err = request->probe && !selected.events ? probe_config(candidate) : 0;

		if (err)
			sp_note("Note:     cannot open %s%s: %s", candidate->events,
				candidate->branches ? " with branch stacks" : "", strerror(-err));
		if (err || selected.events)
			free(candidate->events);
		else
			selected = *candidate;
	}
	sp_vec__free(&candidates);
	if (!selected.events)
		selected.events = format_event("cpu-clock", request->levels, "");
	return selected;
}

/* Levels above 2 restrict nothing more in a mainline kernel, so only an open call is decisive. */
int sp_check_record_permission(bool all_tasks, bool kernel)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.exclude_kernel = !kernel,
		.exclude_hv = 1,
	};
	int err = all_tasks ? probe_attr(attr, -1, sched_getcpu()) : probe_attr(attr, 0, -1);
	const char *scope = "a process";
	int max_level = 2;

	if (err != -EACCES && err != -EPERM)
		return 0;
	if (all_tasks) {
		scope = "all processes (-a, -C or --kernel)";
		max_level = 0;
	} else if (kernel) {
		scope = "the kernel";
		max_level = 1;
	}
	if (perf_event_paranoid_check(max_level))
		return sp_error(
			-EACCES,
			"cannot record: perf_event_open() fails with '%s', although kernel.perf_event_paranoid permits it. Allow the call in the container's seccomp profile or the security policy",
			strerror(-err));
	return sp_error(
		-EACCES,
		"recording %s requires kernel.perf_event_paranoid=%d or lower, but it is %d. Run 'sudo sysctl kernel.perf_event_paranoid=%d', or record as root or with CAP_PERFMON",
		scope, max_level, perf_event_paranoid(), max_level);
}
