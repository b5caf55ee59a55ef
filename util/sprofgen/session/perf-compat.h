/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Wraps the interfaces that differ between the perf versions that sprofgen is built in.
 *
 * Stable trees backport changes, so the version number does not identify an interface. Instead,
 * Build compiles this file once for each SP_HOST_* macro, with SP_PROBING defined so that only the
 * newer form of that interface is visible. Each macro whose form compiles stays defined.
 */
#ifndef __SPROFGEN_SESSION_PERF_COMPAT_H
#define __SPROFGEN_SESSION_PERF_COMPAT_H

#include <stdlib.h>
#include <string.h>

#include "util/evlist.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"

/* The parameters of a sample callback: tool, event, sample, perhaps evsel, and machine. */
#ifdef SP_HOST_EVSEL_IN_SAMPLE
#define SP_SAMPLE_PARAMS	const struct perf_tool *tool, \
				union perf_event *event __maybe_unused, \
				struct perf_sample *sample, struct machine *machine
#define SP_SAMPLE_EVSEL		(sample->evsel)
_Static_assert(__builtin_types_compatible_p(event_sample, event_op), "takes an evsel");
#else
#define SP_SAMPLE_PARAMS	const struct perf_tool *tool, \
				union perf_event *event __maybe_unused, \
				struct perf_sample *sample, struct evsel *evsel, \
				struct machine *machine
#define SP_SAMPLE_EVSEL		evsel
#endif

/* The parameters of a callback for perf's own records: perhaps tool, session, and event. */
#ifdef SP_HOST_TOOL_FIRST
#define SP_RECORD_PARAMS	const struct perf_tool *tool __maybe_unused, \
				struct perf_session *session, union perf_event *event __maybe_unused
#define SP_RECORD_FORWARD(to)	to(tool, session, event)
typedef int (*sp_record_callback)(SP_RECORD_PARAMS);
_Static_assert(__builtin_types_compatible_p(event_op2, sp_record_callback), "takes no tool");
#else
#define SP_RECORD_PARAMS	struct perf_session *session, union perf_event *event __maybe_unused
#define SP_RECORD_FORWARD(to)	to(session, event)
#endif

#ifdef SP_HOST_EVLIST_STATS
static inline const struct events_stats *sp_compat__get_stats(struct evlist *evlist)
{
	return evlist__stats(evlist);
}
#elif !defined(SP_PROBING)
static inline const struct events_stats *sp_compat__get_stats(struct evlist *evlist)
{
	return &evlist->stats;
}
#endif

/* A callchain with a deferred user part is complete only if perf merges the two records. */
#ifdef SP_HOST_MERGES_CALLCHAINS
static inline void sp_compat__merge_deferred_callchains(struct perf_tool *tool)
{
	tool->merge_deferred_callchains = true;
}
#else
static inline void sp_compat__merge_deferred_callchains(struct perf_tool *tool __maybe_unused)
{
}
#endif

/* Without streaming, perf keeps the whole recording mapped. */
#ifdef SP_HOST_STREAMS
static inline void sp_compat__enable_streaming(struct perf_tool *tool)
{
	tool->streaming = true;
}
#else
static inline void sp_compat__enable_streaming(struct perf_tool *tool __maybe_unused)
{
}
#endif

#endif /* __SPROFGEN_SESSION_PERF_COMPAT_H */
