// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/record-backup.h"

#include <errno.h>
#include <linux/zalloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/sprofgen/base/mem.h"
#include "util/sprofgen/base/message.h"
#include "util/util.h"

/* The state is global because perf record can call exit(). */
static struct {
	pid_t owner; /* the workload is a fork of this process; 0 once there is nothing to undo */
	const char *path;
	char *old_path;
	char *saved_path; /* the former @old_path, or NULL if there was none */
	bool existed;
	struct stat earlier; /* of @path, if it @existed */
} backup;

static void end_backup(void)
{
	backup.owner = 0;
	zfree(&backup.old_path);
	zfree(&backup.saved_path);
}

static void restore_at_exit(void)
{
	sp_record_backup__restore(/*is_complete=*/false);
}

static int move_file(const char *from, const char *to)
{
	if (rename(from, to))
		return sp_error(-errno, "cannot rename %s to %s: %m", from, to);
	return 0;
}

int sp_record_backup__begin(const char *path)
{
	struct stat old;
	int err = 0;

	backup.existed = !stat(path, &backup.earlier);
	/* perf record renames only a file that has contents. */
	if (!strcmp(path, "-") || (backup.existed && !backup.earlier.st_size))
		return 0;
	backup.owner = getpid();
	backup.path = path;
	backup.old_path = sp_asprintf("%s.old", path);
	if (backup.existed && !lstat(backup.old_path, &old)) {
		backup.saved_path = sp_asprintf("%s.%d", backup.old_path, backup.owner);
		err = move_file(backup.old_path, backup.saved_path);
	}
	if (err)
		end_backup();
	atexit(restore_at_exit);
	return err;
}

static bool was_renamed(void)
{
	struct stat old;

	return backup.existed && !stat(backup.old_path, &old) &&
	       old.st_dev == backup.earlier.st_dev && old.st_ino == backup.earlier.st_ino;
}

void sp_record_backup__commit(void)
{
	if (backup.saved_path && !was_renamed())
		move_file(backup.saved_path, backup.old_path);
	else if (backup.saved_path && rm_rf_perf_data(backup.saved_path))
		sp_note("Note:     cannot delete %s, the former %s", backup.saved_path,
			backup.old_path);
	end_backup();
}

static int keep_failed_recording(void)
{
	char *failed_path = sp_asprintf("%s.failed", backup.path);
	int err;

	rm_rf_perf_data(failed_path);
	err = move_file(backup.path, failed_path);
	if (!err)
		sp_note("Note:     the command failed at once, so its recording is in %s",
			failed_path);
	free(failed_path);
	return err;
}

void sp_record_backup__restore(bool is_complete)
{
	bool renamed;
	struct stat file;
	int err = 0;

	if (backup.owner != getpid())
		return;
	renamed = was_renamed();
	if (renamed && is_complete && !lstat(backup.path, &file))
		err = keep_failed_recording();
	else if (renamed || (!backup.existed && !is_complete))
		rm_rf_perf_data(backup.path);
	if (renamed && !err)
		err = move_file(backup.old_path, backup.path);
	if (renamed && !err)
		sp_note("Note:     %s is still the earlier recording", backup.path);
	if (backup.saved_path && !err)
		move_file(backup.saved_path, backup.old_path);
	end_backup();
}
