// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/output-file.h"

#include <errno.h>
#include <fcntl.h>
#include <internal/lib.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "util/sprofgen/base/message.h"

/* The outputs that have a temporary file. */
static LIST_HEAD(uncommitted);

static int report_error(const struct sp_output *output, int errnum)
{
	return sp_error(-errnum, "cannot write %s: %s", output->name, strerror(errnum));
}

static void remove_temporary_files(void)
{
	struct sp_output *output;

	list_for_each_entry(output, &uncommitted, list)
		unlink(output->temporary_path);
}

static void handle_fatal_signal(int number)
{
	remove_temporary_files();
	signal(number, SIG_DFL);
	raise(number);
}

static void install_cleanup_handlers(void)
{
	static const int fatal_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	static bool is_installed;

	if (is_installed)
		return;
	is_installed = true;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		if (signal(fatal_signals[i], handle_fatal_signal) == SIG_IGN)
			signal(fatal_signals[i], SIG_IGN);
	}
	/* Exceeding RLIMIT_FSIZE must be a write error. */
	signal(SIGXFSZ, SIG_IGN);
	/* Running out of memory calls exit(). */
	atexit(remove_temporary_files);
}

/* Creates a file in the destination's directory, with the mode of the file that it replaces. */
static int open_temporary_file(struct sp_output *output)
{
	const struct sp_destination *destination = &output->destination;
	int directory_length = basename(destination->path) - destination->path;
	mode_t mask = umask(0);

	umask(mask);
	output->temporary_path =
		sp_asprintf("%.*s.sprofgen.XXXXXX", directory_length, destination->path);
	output->fd = mkostemp(output->temporary_path, O_CLOEXEC);
	if (output->fd < 0)
		return -errno;
	list_add(&output->list, &uncommitted);
	if (fchmod(output->fd, destination->exists ? destination->mode & 0777 : 0666 & ~mask))
		return -errno;
	return 0;
}

static int open_destination(struct sp_output *output)
{
	const struct sp_destination *destination = &output->destination;

	if (destination->kind == SP_DESTINATION_REPLACE)
		return open_temporary_file(output);
	/* A descriptor is not duplicated, so that a pager that starts later receives the output. */
	if (destination->kind == SP_DESTINATION_DESCRIPTOR)
		output->fd = destination->fd;
	else
		output->fd = open(destination->path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return output->fd < 0 ? -errno : 0;
}

int sp_output__open(struct sp_output *output, const char *name)
{
	int err;

	*output = (struct sp_output){ .name = sp_strdup(name), .fd = -1 };
	INIT_LIST_HEAD(&output->list);
	install_cleanup_handlers();
	err = sp_destination__init(&output->destination, name);
	if (!err)
		err = open_destination(output);
	return err ? report_error(output, -err) : 0;
}

void sp_output__write_buffer(struct sp_output *output)
{
	if (output->sink)
		sp_buffer__append(output->sink, output->buffer.v, output->buffer.nr);
	else if (!output->err && output->buffer.nr &&
		 writen(output->fd, output->buffer.v, output->buffer.nr) < 0)
		output->err = errno;
	output->buffer.nr = 0;
}

static void close_file(struct sp_output *output)
{
	bool owns_fd = output->fd >= 0 && output->destination.kind != SP_DESTINATION_DESCRIPTOR;

	sp_vec__free(&output->buffer);
	if (owns_fd && close(output->fd) && !output->err)
		output->err = errno;
	output->fd = -1;
}

int sp_output__flush(struct sp_output *output)
{
	sp_output__write_buffer(output);
	close_file(output);
	return output->err ? report_error(output, output->err) : 0;
}

int sp_output__commit(struct sp_output *output)
{
	int err = sp_output__flush(output);

	if (err || !output->temporary_path)
		return err;
	if (rename(output->temporary_path, output->destination.path))
		return report_error(output, errno);
	list_del_init(&output->list);
	return 0;
}

void sp_output__exit(struct sp_output *output)
{
	close_file(output);
	if (!list_empty(&output->list))
		unlink(output->temporary_path);
	list_del_init(&output->list);
	sp_destination__exit(&output->destination);
	free(output->temporary_path);
	free(output->name);
}
