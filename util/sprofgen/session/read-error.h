/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the cause of a failure in perf's reader, and prints it. perf's own messages are less
 * specific, and -q suppresses them. Each function returns a negative errno. @path names the
 * recording in messages.
 */
#ifndef __SPROFGEN_SESSION_READ_ERROR_H
#define __SPROFGEN_SESSION_READ_ERROR_H

#include <linux/types.h>

struct perf_data;

/* perf_session__new() returned @err for @data. */
int sp_report_open_error(const char *path, const struct perf_data *data, int err);
/* perf_session__process_events() returned @err. */
int sp_report_process_error(const char *path, int err);
/* A pipe has a record that cannot be parsed, because no event has been declared yet. */
int sp_report_missing_events(const char *path);
/* perf could not set up a decoder for a trace of the enum auxtrace_type @type. */
int sp_report_trace_error(const char *path, u32 type);

/* The decoder of a hardware trace returned @err for an AUXTRACE record. */
int sp_report_trace_data_error(const char *path, int err);

#endif /* __SPROFGEN_SESSION_READ_ERROR_H */
