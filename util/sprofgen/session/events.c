// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/events.h"

#include <errno.h>
#include <inttypes.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/event-name.h"
#include "util/sprofgen/unwind/sample.h"

/* The properties that make an event suitable. Each outweighs all lower ones together. */
enum {
	SCORE_ELIGIBLE = 1 << 0,
	SCORE_IP_MEASURES_TIME = 1 << 1,
	SCORE_NOT_DROPPED = 1 << 2,
	SCORE_NOT_BRANCH_MISS = 1 << 3,
	SCORE_HAS_PERIOD = 1 << 4,
	SCORE_BRANCH_HISTORY = 1 << 5,
};

bool sp_evsel__has_user_stack(const struct evsel *evsel)
{
	u64 required = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (evsel->core.attr.sample_type & required) == required;
}

/* Ranges can be derived from a branch stack only if it has every taken branch. */
static enum sp_drop_reason check_branch_filter(const struct evsel *evsel)
{
	u64 type = evsel->core.attr.branch_sample_type;
	u64 partial_filters = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
			      PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
			      PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;

	if (!evsel__has_br_stack(evsel))
		return SP_KEPT;
	if (evsel__has_branch_callstack(evsel))
		return SP_DROP_CALL_STACK_MODE;
	if ((type & partial_filters) && !(type & PERF_SAMPLE_BRANCH_ANY))
		return SP_DROP_SOME_BRANCHES;
	return SP_KEPT;
}

static bool is_branch_miss(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (sp_event_name__is_branch_miss(evsel__name(evsel)))
		return true;
	return attr->type == PERF_TYPE_HARDWARE &&
	       (attr->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_BRANCH_MISSES;
}

/* On a hybrid CPU, perf opens one copy of an event on each core PMU. */
static bool is_hybrid_sibling(struct evsel *a, struct evsel *b)
{
	const struct perf_event_attr *a_attr = &a->core.attr, *b_attr = &b->core.attr;
	const char *a_name = evsel__name(a), *b_name = evsel__name(b);

	if (evsel__has_br_stack(a) != evsel__has_br_stack(b))
		return false;
	if (a_attr->type == PERF_TYPE_HARDWARE && b_attr->type == PERF_TYPE_HARDWARE)
		return a_attr->config != b_attr->config &&
		       !((a_attr->config ^ b_attr->config) & PERF_HW_EVENT_MASK);
	return a_attr->type != b_attr->type && strchr(a_name, '/') && strchr(b_name, '/') &&
	       sp_event_name__has_same_base(a_name, b_name);
}

/* Samples of page faults or cache misses show where those occur, and not which code is hot. */
static bool samples_execution(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		       attr->config == PERF_COUNT_SW_TASK_CLOCK;
	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	    attr->type == PERF_TYPE_HW_CACHE)
		return false;
	/* The branch stack before a misprediction is still a history of execution. */
	if (is_branch_miss(evsel))
		return evsel__has_br_stack(evsel);
	return !sp_event_name__counts_incidents(evsel__name(evsel));
}

static int score_suitability(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	int score = SCORE_ELIGIBLE;

	if (!samples_execution(evsel))
		return 0;
	if (!evsel__has_br_stack(evsel) && sp_event_name__counts_time(evsel__name(evsel)))
		score |= SCORE_IP_MEASURES_TIME;
	if (check_branch_filter(evsel) == SP_KEPT)
		score |= SCORE_NOT_DROPPED |
			 (evsel__has_br_stack(evsel) ? SCORE_BRANCH_HISTORY : 0);
	if (!is_branch_miss(evsel))
		score |= SCORE_NOT_BRANCH_MISS;
	if (attr->sample_period)
		score |= SCORE_HAS_PERIOD;
	return score;
}

/* An exact match takes precedence over a match of the base name. */
static int score_name(struct evsel *evsel, const char *pattern)
{
	if (!strcmp(evsel__name(evsel), pattern))
		return 2;
	return sp_event_name__matches(evsel__name(evsel), pattern) ? 1 : 0;
}

static int report_no_event(struct evlist *evlist, const char *name, const char *path)
{
	struct sp_buffer list = {};
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		sp_buffer__append_str(&list, list.nr ? ", " : "");
		sp_buffer__append_str(&list, evsel__name(evsel));
	}
	sp_vec__push(&list, 0);
	if (name)
		sp_print_error("%s has no event '%s'. Give --event one of: %s", path, name,
			       (char *)list.v);
	else
		sp_print_error(
			"%s has no event that samples execution, only: %s. Record with 'perf sprofgen record', or select one with --event",
			path, (char *)list.v);
	sp_vec__free(&list);
	return -ENOENT;
}

int sp_events__select(struct sp_events *events, struct evlist *evlist, const char *name,
		      const char *path)
{
	struct evsel *evsel;
	int best_score = 0;

	evlist__for_each_entry(evlist, evsel) {
		int score = name ? score_name(evsel, name) : score_suitability(evsel);

		if (score > best_score) {
			best_score = score;
			events->selected = evsel;
		}
	}
	return best_score ? 0 : report_no_event(evlist, name, path);
}

static struct sp_event_class compute_class(struct evsel *selected, struct evsel *evsel)
{
	struct sp_event_class class = { .evsel = evsel, .drop_reason = check_branch_filter(evsel) };

	if (evsel != selected && !is_hybrid_sibling(evsel, selected)) {
		class.drop_reason = SP_DROP_OTHER_EVENT;
		class.flags = is_branch_miss(evsel) ? SP_SAMPLE_BRANCH_MISS : 0;
		return class;
	}
	if (!evsel__has_br_stack(evsel))
		class.flags |= SP_SAMPLE_IP_ONLY;
	if (sp_evsel__has_user_stack(evsel))
		class.flags |= SP_SAMPLE_CALLCHAIN | SP_SAMPLE_UNWOUND;
	if (evsel__has_callchain(evsel))
		class.flags |= SP_SAMPLE_CALLCHAIN;
	/* The kernel requires a branch filter, so only a trace decoder's event has none. */
	if (evsel->core.attr.branch_sample_type == PERF_SAMPLE_BRANCH_HW_INDEX)
		class.flags |= SP_SAMPLE_TRACED;
	return class;
}

const struct sp_event_class *sp_events__classify(struct sp_events *events, struct evsel *evsel)
{
	struct sp_event_class *class = sp_vec__get_or_grow(&events->classes, evsel->core.idx);

	if (unlikely(class->evsel != evsel))
		*class = compute_class(events->selected, evsel);
	return class;
}

void sp_note_throttling(const char *path, u64 nr_throttles)
{
	if (nr_throttles)
		sp_note("Note:     the kernel throttled sampling %" PRIu64
			" times in %s, so the code with the highest event rate is undercounted. Record with a longer period (-c), or raise kernel.perf_event_max_sample_rate",
			nr_throttles, path);
}

void sp_events__exit(struct sp_events *events)
{
	sp_vec__free(&events->classes);
	events->selected = NULL;
}
