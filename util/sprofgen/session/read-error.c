// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/read-error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/auxtrace.h"
#include "util/data.h"
#include "util/header.h"
#include "util/sprofgen/base/message.h"

static int report_truncation(const char *path)
{
	return sp_error(-ENODATA, "%s is truncated. Copy it again, or record again", path);
}

static int report_header_error(const char *path, int fd, off_t file_size)
{
	struct perf_file_header header = {};

	if (!file_size)
		return sp_error(-ENODATA, "%s is empty", path);
	if (pread(fd, &header, sizeof(header), 0) < 0)
		return sp_error(-EIO, "cannot read %s: %m", path);
	if (!is_perf_magic(header.magic))
		return sp_error(-EINVAL, "%s is neither a perf recording nor an aggregate", path);
	if (file_size < (off_t)sizeof(header))
		return report_truncation(path);
	return sp_error(-EINVAL, "%s has a corrupt header", path);
}

int sp_report_open_error(const char *path, const struct perf_data *data, int err)
{
	struct stat file;
	int fd;

	if (err == -ENODATA)
		return report_truncation(path);
	if (!strcmp(data->path, "-"))
		return sp_error(
			-EINVAL,
			"standard input does not start with the header that 'perf record -o -' writes. Give a perf.data file by name, with -i");
	fd = open(data->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return sp_error(-EIO, "cannot read %s: %m", path);
	if (fstat(fd, &file))
		err = sp_error(-EIO, "cannot read %s: %m", path);
	else if (file.st_uid && file.st_uid != geteuid() && !data->force)
		err = sp_error(-EPERM, "%s belongs to another user. If you trust it, add --force",
			       path);
	else if (S_ISDIR(file.st_mode))
		err = sp_error(-EISDIR, "%s is a directory without a valid recording in %s/data",
			       path, path);
	else
		err = report_header_error(path, fd, file.st_size);
	close(fd);
	return err;
}

int sp_report_process_error(const char *path, int err)
{
	if (err == -ENODATA)
		return report_truncation(path);
	if (err == -ENOMEM)
		return sp_error(err, "cannot read %s: %s", path, strerror(ENOMEM));
	return sp_error(-EINVAL, "%s has a corrupt record. Copy it again, or record again", path);
}

int sp_report_missing_events(const char *path)
{
	return sp_error(
		-EINVAL,
		"%s has records before the description of its events. perf record writes such a pipe with --tail-synthesize or --overwrite; record to a file instead",
		path);
}

int sp_report_trace_error(const char *path, u32 type)
{
#ifndef HAVE_CSTRACE_SUPPORT
	if (type == PERF_AUXTRACE_CS_ETM)
		return sp_error(
			-EOPNOTSUPP,
			"this perf has no decoder for the CoreSight trace in %s. Build perf with CORESIGHT=1",
			path);
#endif
	if (type == PERF_AUXTRACE_UNKNOWN || type > PERF_AUXTRACE_HISI_PTT)
		return sp_error(-EOPNOTSUPP,
				"this perf has no decoder for the hardware trace of type %u in %s",
				type, path);
	return sp_error(-EINVAL, "cannot decode the hardware trace in %s: its metadata is invalid",
			path);
}

int sp_report_trace_data_error(const char *path, int err)
{
	if (err != -ENOENT)
		return sp_report_process_error(path, err);
	return sp_error(
		-EOPNOTSUPP,
		"cannot decode the CoreSight trace in %s: it has no index of its trace data, as in recordings from simpleperf. Record with 'perf record -e cs_etm//u', or convert with 'simpleperf inject'",
		path);
}
