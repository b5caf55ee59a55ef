// SPDX-License-Identifier: GPL-2.0
/*
 * Sorting every sample by time would cost more than the rest of the reader, and the cost grows
 * with the number of CPUs. So samples arrive in file order and wait in the sample queue, and only
 * sideband records are sorted. If the queue fills up, the rest of the file is read for sideband
 * records only, and a second pass reads the remaining samples.
 *
 * perf's own ordering is used only by features that need the state of its machine at each sample:
 * hardware traces, DWARF unwinding, deferred callchains and some filters.
 */
#include "util/sprofgen/session/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/err.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/auxtrace.h"
#include "util/callchain.h"
#include "util/data.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/ordered-events.h"
#include "util/session.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/events.h"
#include "util/sprofgen/session/filter.h"
#include "util/sprofgen/session/perf-compat.h"
#include "util/sprofgen/session/read-error.h"
#include "util/sprofgen/session/sample-copy.h"
#include "util/sprofgen/session/sideband.h"
#include "util/sprofgen/session/tail-sideband.h"
#include "util/symbol.h"
#include "util/tool.h"

enum pass {
	PASS_TAIL, /* collects the records that follow the samples which need them */
	PASS_ALL,
	PASS_SIDEBAND, /* the rest of the first pass, once the sample queue is full */
	PASS_SAMPLES,
};

struct reader {
	struct perf_tool tool;
	const struct sp_reader_config *config;
	const char *path; /* for messages */
	const char *open_path; /* for perf */
	struct sp_read_result *result;
	struct sp_sideband sideband;
	struct sp_tail_sideband tail;
	bool has_collected_tail;
	struct sp_sample_copier copier;
	enum pass pass;
	u64 nr_processed; /* samples that were queued or dropped, in all passes */
	u64 first_time; /* of the first sample */
	bool error_reported;

	/* The state of the current session. */
	struct perf_session *session;
	struct sp_events events;
	struct sp_filter filter;
	ordered_events__deliver_t deliver; /* the session's original callback */
	bool ordering_selected, has_started, in_order, flushing;
	u64 nr_seen, nr_trace_errors, nr_throttles;
	u64 max_time, prev_round_max_time;
};

static struct reader *get_reader(const struct perf_tool *tool)
{
	return container_of((struct perf_tool *)tool, struct reader, tool);
}

static bool can_reread(const struct reader *reader)
{
	return strcmp(reader->open_path, "-") && reader->session->data->file.size;
}

/* In a pipe, the event list is complete only when the first sample or sideband record arrives. */
static void select_ordering(struct reader *reader)
{
	struct evlist *evlist = reader->session->evlist;
	bool has_trace = reader->session->auxtrace ||
			 perf_header__has_feat(&reader->session->header, HEADER_AUXTRACE);
	bool needs_order = sp_filter__needs_order(reader->config);
	bool has_timestamps = !evlist__empty(evlist) && evlist__sample_id_all(evlist);
	bool kernel_only = true;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		kernel_only &= evsel->core.attr.exclude_user || evsel__is_dummy_event(evsel);
		has_timestamps &= !!(evsel->core.attr.sample_type & PERF_SAMPLE_TIME);
		needs_order |= evsel->core.attr.defer_callchain;
		has_trace |= evsel__is_aux_event(evsel);
		if (sp_evsel__has_user_stack(evsel)) {
			dwarf_callchain_users = true;
			needs_order = true;
		}
	}
	reader->result->registry.kernel_only = kernel_only;
	reader->ordering_selected = true;
	/* Trace decoders require ordered events even if the records have no timestamps. */
	reader->tool.ordered_events = has_trace || (needs_order && has_timestamps);
	reader->in_order = has_trace || needs_order || !has_timestamps;
	reader->sideband.updates_threads = has_trace || needs_order;
	if (reader->in_order)
		sp_sample_queue__disable_delay(reader->copier.queue);
	if (reader->pass != PASS_ALL)
		return;
	if (has_timestamps && !reader->has_collected_tail && can_reread(reader) &&
	    sp_session__has_tail_sideband(reader->session))
		reader->pass = PASS_TAIL;
	else if (!reader->in_order && perf_data__is_dir(reader->session->data))
		reader->pass = PASS_SIDEBAND; /* its files have no common rounds */
}

/* Call for each sample and sideband record until @reader->has_started. */
static int start_pass(struct reader *reader)
{
	reader->has_started = true;
	if (!reader->ordering_selected)
		select_ordering(reader);
	if (!reader->has_collected_tail || reader->pass == PASS_SAMPLES)
		return 0;
	return sp_tail_sideband__replay_start(&reader->tail, &reader->sideband,
					      &reader->session->machines.host);
}

static int select_events(struct reader *reader)
{
	int err = sp_events__select(&reader->events, reader->session->evlist, reader->config->event,
				    reader->path);

	if (!err)
		err = sp_filter__init(&reader->filter, reader->config, reader->session);
	reader->error_reported = err;
	if (!err)
		sp_string_pool__intern(&reader->result->events,
				       evsel__name(reader->events.selected));
	return err;
}

static enum sp_drop_reason enqueue_sample(struct reader *reader, struct perf_sample *sample,
					  struct evsel *evsel, struct machine *machine)
{
	const struct sp_event_class *class = sp_events__classify(&reader->events, evsel);
	bool switched_off = sp_filter__is_switched_off(&reader->filter, evsel);
	enum sp_drop_reason drop_reason;

	if (class->drop_reason && !(class->flags & SP_SAMPLE_BRANCH_MISS))
		return class->drop_reason;
	if (switched_off || sp_filter__rejects(&reader->filter, sample, machine))
		return class->drop_reason ?: SP_DROP_FILTERED;
	if (!machine__is_host(machine))
		return class->drop_reason ?: SP_DROP_OTHER_BINARY;
	if ((class->flags & (SP_SAMPLE_IP_ONLY | SP_SAMPLE_UNWOUND)) == SP_SAMPLE_IP_ONLY &&
	    sample->callchain)
		sp_identity_check__add_sample(&reader->sideband.identity_check, sample);
	drop_reason = sp_sample_copier__copy(&reader->copier, sample, machine, class->flags,
					     reader->in_order ? SP_TIME_NOW : sample->time);
	return class->drop_reason ?: drop_reason;
}

static int process_sample(SP_SAMPLE_PARAMS)
{
	struct reader *reader = get_reader(tool);
	enum sp_drop_reason drop_reason;

	if (unlikely(!reader->events.selected)) {
		int err = select_events(reader);

		if (!err && !reader->has_started)
			err = start_pass(reader);
		if (err)
			return err;
		reader->first_time = sample->time;
	}
	reader->max_time = max(reader->max_time, sample->time);
	if (reader->pass == PASS_TAIL || reader->pass == PASS_SIDEBAND ||
	    reader->nr_seen++ < reader->nr_processed)
		return 0;

	drop_reason = enqueue_sample(reader, sample, SP_SAMPLE_EVSEL, machine);
	if (drop_reason)
		reader->result->stats.dropped[drop_reason]++;
	reader->nr_processed++;
	if (unlikely(sp_sample_queue__is_full(reader->copier.queue)) && can_reread(reader))
		reader->pass = PASS_SIDEBAND;
	return 0;
}

/* A record that this function queues is delivered to it again, in time order. */
static int process_sideband(const struct perf_tool *tool, union perf_event *event,
			    struct perf_sample *sample, struct machine *machine)
{
	struct reader *reader = get_reader(tool);
	int err = reader->has_started ? 0 : start_pass(reader);

	if (err || reader->pass == PASS_SAMPLES)
		return err;
	if (reader->pass == PASS_TAIL) {
		if (machine__is_host(machine))
			sp_tail_sideband__collect(&reader->tail, event, sample);
		return 0;
	}
	if (reader->has_collected_tail && sp_sample__is_synthesized(sample))
		return 0;
	if (!reader->in_order && !reader->flushing) {
		err = perf_session__queue_event(reader->session, event, sample->time, 0,
						reader->path);
		if (err != -ETIME) {
			reader->max_time = max(reader->max_time, sample->time);
			return err;
		}
	}
	err = sp_sideband__process(&reader->sideband, event, sample, machine);
	if (err || !reader->has_collected_tail || !machine__is_host(machine))
		return err;
	return sp_tail_sideband__replay_after(&reader->tail, &reader->sideband, machine, event,
					      sample->time);
}

static int process_throttle(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			    struct perf_sample *sample __maybe_unused,
			    struct machine *machine __maybe_unused)
{
	get_reader(tool)->nr_throttles++;
	return 0;
}

static int process_build_id(SP_RECORD_PARAMS)
{
	struct sp_identity_check *check = &get_reader(session->tool)->sideband.identity_check;

	if (sp_identity_table__add(&check->identities, &event->build_id))
		return 0;
	return SP_RECORD_FORWARD(perf_event__process_build_id);
}

/* Only trace decoders need the patched bytes, and perf loads the kernel image to store them. */
static int process_text_poke(const struct perf_tool *tool, union perf_event *event,
			     struct perf_sample *sample, struct machine *machine)
{
	if (!get_reader(tool)->session->auxtrace)
		return 0;
	return perf_event__process_text_poke(tool, event, sample, machine);
}

static int deliver_queued(struct ordered_events *queue, struct ordered_event *event)
{
	struct reader *reader = queue->data;
	int err;

	reader->flushing = true;
	err = reader->deliver(queue, event);
	reader->flushing = false;
	return err;
}

static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *queue)
{
	struct reader *reader = get_reader(tool);
	int err;

	if (tool->ordered_events)
		return perf_event__process_finished_round(tool, event, queue);
	if (reader->in_order || perf_data__is_dir(reader->session->data))
		return 0;
	err = ordered_events__flush_time(queue, reader->prev_round_max_time);
	reader->prev_round_max_time = reader->max_time;
	sp_sample_queue__end_round(reader->copier.queue);
	return err;
}

static int process_feature(SP_RECORD_PARAMS)
{
	/* HEADER_LAST_FEATURE only marks the end of the features. */
	if (event->feat.feat_id >= HEADER_LAST_FEATURE)
		return 0;
	return SP_RECORD_FORWARD(perf_event__process_feature);
}

static int process_trace_info(SP_RECORD_PARAMS)
{
	struct reader *reader = get_reader(session->tool);

	if (SP_RECORD_FORWARD(perf_event__process_auxtrace_info)) {
		reader->error_reported = true;
		return sp_report_trace_error(reader->path, event->auxtrace_info.type);
	}
	select_ordering(reader);
	return 0;
}

static s64 process_trace_data(SP_RECORD_PARAMS)
{
	struct reader *reader = get_reader(session->tool);
	s64 size = SP_RECORD_FORWARD(perf_event__process_auxtrace);

	if (size >= 0)
		return size;
	reader->error_reported = true;
	return sp_report_trace_data_error(reader->path, size);
}

static int process_trace_error(SP_RECORD_PARAMS)
{
	get_reader(session->tool)->nr_trace_errors++;
	return 0;
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/false);
	sp_compat__merge_deferred_callchains(tool);
	sp_compat__enable_streaming(tool);
	tool->no_warn = true;
	tool->sample = process_sample;
	tool->mmap = process_sideband;
	tool->mmap2 = process_sideband;
	tool->comm = process_sideband;
	tool->fork = process_sideband;
	tool->exit = process_sideband;
	tool->ksymbol = process_sideband;
	tool->text_poke = process_text_poke;
	tool->finished_round = process_round;
	tool->feature = process_feature;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->throttle = process_throttle;
	tool->build_id = process_build_id;
	tool->id_index = perf_event__process_id_index;
	tool->auxtrace_info = process_trace_info;
	tool->auxtrace = process_trace_data;
	tool->auxtrace_error = process_trace_error;
#ifdef HAVE_LIBTRACEEVENT
	tool->tracing_data = perf_event__process_tracing_data;
#endif
}

static void add_record_stats(struct reader *reader)
{
	const struct events_stats *stats = sp_compat__get_stats(reader->session->evlist);
	struct sp_sample_stats *sample_stats = &reader->result->stats;

	sample_stats->skipped_records += stats->nr_unknown_events;
	sample_stats->lost += max(stats->total_lost, stats->total_lost_samples);
	sample_stats->dropped[SP_DROP_UNKNOWN_EVENT] += stats->nr_unknown_id;
	sample_stats->dropped[SP_DROP_OTHER_BINARY] += stats->nr_unprocessable_samples;
}

static int process_session(struct reader *reader)
{
	struct perf_session *session = reader->session;
	bool is_first_pass = reader->pass == PASS_ALL;
	int err;

	reader->deliver = session->ordered_events.deliver;
	ordered_events__init(&session->ordered_events, deliver_queued, reader);
	session->itrace_synth_opts = reader->config->itrace;
	if (!perf_data__is_pipe(session->data)) {
		if (!session->header.data_size)
			return sp_error(
				-EINVAL,
				"%s is unfinished: its header has no data size, which perf record writes when it exits normally. Wait for perf record, or record again",
				reader->path);
		select_ordering(reader);
	}
	err = perf_session__process_events(session);
	if (err && reader->error_reported)
		return -EINVAL;
	if (err && err != -ENODATA && evlist__empty(session->evlist))
		return sp_report_missing_events(reader->path);
	if (err)
		return sp_report_process_error(reader->path, err);
	if (!is_first_pass || reader->pass == PASS_TAIL)
		return 0;
	add_record_stats(reader);
	sp_note_throttling(reader->path, reader->nr_throttles);
	if (session->auxtrace && !reader->events.selected)
		return sp_error(
			-ENODATA,
			"decoding the trace in %s gave no samples. The traced binaries must be where they were recorded, in the build-id cache or under --symfs; for a short trace, try --itrace=i100il",
			reader->path);
	if (reader->nr_trace_errors)
		sp_note("Note:     the trace in %s has %" PRIu64
			" gaps, from lost data or code that was not found; 'perf script --itrace=e' lists them",
			reader->path, reader->nr_trace_errors);
	if (!reader->events.selected)
		return sp_error(
			-ENODATA,
			"%s has no samples. Record again, for longer or with a shorter period",
			reader->path);
	return sp_sideband__check_late_build_ids(&reader->sideband, &session->machines.host);
}

static int read_pass(struct reader *reader)
{
	struct perf_data data = {
		.path = reader->open_path,
		.mode = PERF_DATA_MODE_READ,
		.force = reader->config->force || !strcmp(reader->path, "-"),
	};
	int err;

	reader->session = perf_session__new(&data, &reader->tool);
	if (IS_ERR(reader->session))
		return sp_report_open_error(reader->path, &data, PTR_ERR(reader->session));
	reader->has_started = false;
	reader->nr_seen = 0;
	reader->nr_trace_errors = 0;
	reader->nr_throttles = 0;
	reader->max_time = 0;
	reader->prev_round_max_time = 0;
	err = process_session(reader);
	sp_filter__exit(&reader->filter);
	sp_events__exit(&reader->events);
	perf_session__delete(reader->session);
	return err;
}

/* perf reads "-" as a pipe, but a perf.data file on standard input needs random access. */
static const char *get_open_path(const char *path)
{
	struct stat file;

	if (!strcmp(path, "-") && !fstat(STDIN_FILENO, &file) && S_ISREG(file.st_mode) &&
	    !lseek(STDIN_FILENO, 0, SEEK_CUR) && !access("/dev/stdin", R_OK))
		return "/dev/stdin";
	return path;
}

static int read_all_passes(struct reader *reader)
{
	int err = read_pass(reader);

	if (!err && reader->pass == PASS_TAIL) {
		reader->pass = PASS_ALL;
		reader->has_collected_tail = true;
		err = read_pass(reader);
	}
	if (!err && reader->pass == PASS_SIDEBAND) {
		reader->pass = PASS_SAMPLES;
		sp_sample_queue__disable_delay(reader->copier.queue);
		err = read_pass(reader);
	}
	return err;
}

/* A recording has no wall-clock time, but it was last written when sampling ended, or later. */
static u64 estimate_start_time(const struct reader *reader)
{
	u64 duration = reader->max_time - reader->first_time, end_time;
	struct timespec time;
	struct stat file;

	if (strcmp(reader->open_path, "-") && !stat(reader->open_path, &file))
		time = file.st_mtim;
	else
		clock_gettime(CLOCK_REALTIME, &time);
	end_time = sp_timespec__to_nsec(&time);
	return end_time - min(end_time, duration);
}

int sp_reader__read(const struct sp_reader_config *config, const char *path,
		    struct sp_read_result *result)
{
	struct sp_unwinder *unwinder =
		sp_unwinder__new(&config->unwind, &result->stats, config->jobs);
	struct sp_timeline *timeline = sp_timeline__new();
	struct reader reader = {
		.config = config,
		.path = path,
		.open_path = get_open_path(path),
		.result = result,
		.sideband = { .registry = &result->registry, .timeline = timeline },
		.copier.config = &config->unwind,
		.copier.queue = sp_sample_queue__new(unwinder, timeline, config->jobs),
		.pass = PASS_ALL,
	};
	int err;

	callchain_param.order = ORDER_CALLEE;
	init_tool(&reader.tool);
	err = read_all_passes(&reader);
	sp_sample_queue__delete(reader.copier.queue);
	sp_unwinder__delete(unwinder);
	if (!err)
		sp_identity_check__run(&reader.sideband.identity_check, timeline,
				       estimate_start_time(&reader), result->registry.requested);
	sp_identity_check__exit(&reader.sideband.identity_check);
	sp_tail_sideband__exit(&reader.tail);
	sp_timeline__delete(timeline);
	result->stats.repairs[SP_REPAIR_WRONG_PATH] += reader.copier.nr_wrong_path;
	return err;
}

void sp_read_result__exit(struct sp_read_result *result)
{
	sp_string_pool__exit(&result->events);
	sp_sample_stats__exit(&result->stats);
	sp_target_registry__exit(&result->registry);
}
