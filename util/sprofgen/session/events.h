/* SPDX-License-Identifier: GPL-2.0 */
/* Selects the event of a recording that the profile is made from, and classifies the others. */
#ifndef __SPROFGEN_SESSION_EVENTS_H
#define __SPROFGEN_SESSION_EVENTS_H

#include "util/sprofgen/base/mem.h"
#include "util/sprofgen/counts/sample-stats.h"

struct evlist;
struct evsel;

/**
 * struct sp_event_class - How the samples of one event are treated.
 * @evsel: The event, owned by the session.
 * @drop_reason: Why its samples are dropped, or SP_KEPT.
 * @flags: The enum sp_sample_flags of its samples.
 */
struct sp_event_class {
	const struct evsel *evsel;
	enum sp_drop_reason drop_reason;
	u32 flags;
};

/**
 * struct sp_events - The events of one session. All zeroes is the initial state.
 * @selected: The event that the profile is made from, owned by the session.
 * @classes: The result of sp_events__classify() for each event index.
 */
struct sp_events {
	struct evsel *selected;
	DECLARE_VEC(struct sp_event_class) classes;
};

/**
 * sp_events__select() - Set @events->selected.
 * @events: The state to update.
 * @evlist: The events of the recording.
 * @name: The value of --event, or NULL to select the most suitable event.
 * @path: The recording, for messages.
 *
 * Return: 0, or a negative errno after printing a message.
 */
int sp_events__select(struct sp_events *events, struct evlist *evlist, const char *name,
		      const char *path);
/* The result is valid until the next call. */
const struct sp_event_class *sp_events__classify(struct sp_events *events, struct evsel *evsel);
void sp_events__exit(struct sp_events *events);

/* Prints a note about the recording @path, unless @nr_throttles is 0. */
void sp_note_throttling(const char *path, u64 nr_throttles);

/* Whether the samples of @evsel have the registers and stack dump that DWARF unwinding needs. */
bool sp_evsel__has_user_stack(const struct evsel *evsel);

#endif /* __SPROFGEN_SESSION_EVENTS_H */
