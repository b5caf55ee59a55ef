// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/record-monitor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/string.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/build-id.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mutex.h"
#include "util/record-observer.h"
#include "util/rlimit.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/build-id.h"
#include "util/sprofgen/session/file-identity.h"

/* A file that is mapped and then deleted within this time may not be identified. */
#define POLL_TIMEOUT_MS 25
/* About 25 ms of execution at the default periods. */
#define MIN_USEFUL_SAMPLES 100

struct mapped_file {
	int fd; /* -1 if the file is not open */
	char *name; /* in the mapping record */
	char *link; /* the path of @fd when it was opened */
	struct stat status; /* when @identity was computed */
	struct sp_file_identity identity;
	bool is_in_output; /* the current output file has its identity record */
	bool is_cached;
};

/* The callbacks of struct record_observer have no context argument. */
static struct {
	struct mutex lock; /* protects all fields that are not atomic */
	struct sp_string_pool keys;
	DECLARE_VEC(struct mapped_file) files; /* by id in @keys */
	struct sp_buffer pending; /* records to write, from @pending_offset on */
	size_t pending_offset;
	struct perf_record_header_build_id *current_record;
	enum rlimit_action rlimit_action;
	atomic_uint nr_samples, nr_throttles;
	atomic_bool has_hidden_samples;
	struct sp_record_result result;
} monitor;

static char *format_fd_path(int fd)
{
	return sp_asprintf("/proc/self/fd/%d", fd);
}

/* The caller frees the result, which is empty if @path is not a symbolic link. */
static char *read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target));

	return sp_asprintf("%.*s", len < 0 ? 0 : (int)len, target);
}

static char *read_fd_link(int fd)
{
	char *path = format_fd_path(fd), *link = read_link(path);

	free(path);
	return link;
}

/* Takes ownership of @path. Returns -1 unless it is the file that @event has mapped. */
static int open_if_mapped(char *path, const union perf_event *event)
{
	struct sp_build_id expected = sp_mmap_record__get_build_id(event);
	struct sp_inode inode = sp_mmap_record__get_inode(event);
	struct stat status;
	int fd = -1;

	/* Opening a device can have side effects. */
	if (!stat(path, &status) && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	free(path);
	/* A build ID is compared later, and only if the file has to be copied. */
	if (fd < 0 || expected.size || sp_inode__matches_fd(&inode, fd))
		return fd;
	close(fd);
	return -1;
}

/* The same for a link in /proc, which must also point to the name in @event. */
static int open_link_if_mapped(char *path, const union perf_event *event)
{
	char *link = read_link(path);
	bool has_name = sp_mapped_name__equal(link, event->mmap2.filename);

	free(link);
	if (has_name)
		return open_if_mapped(path, event);
	free(path);
	return -1;
}

/*
 * Only /proc leads to a deleted file, and only while the process runs. map_files requires
 * privileges, but exe does not. root leads into the mount namespace of the process.
 */
static int open_mapped_file(const union perf_event *event)
{
	const struct perf_record_mmap2 *record = &event->mmap2;
	char *path = sp_asprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, record->pid,
				 (u64)record->start, (u64)(record->start + record->len));
	int fd = open_link_if_mapped(path, event);

	if (fd < 0)
		fd = open_link_if_mapped(sp_asprintf("/proc/%u/exe", record->pid), event);
	if (fd < 0)
		fd = open_if_mapped(sp_asprintf("/proc/%u/root%s", record->pid, record->filename),
				    event);
	if (fd < 0)
		fd = open_if_mapped(sp_strdup(record->filename), event);
	return fd;
}

/* The result is empty if @fd is not an ELF file. */
static struct sp_file_identity compute_identity(int fd)
{
	struct sp_file_identity identity = {};
	char *path = format_fd_path(fd);
	const char *reason;
	struct sp_image *image = sp_image__open(path, &reason);

	if (image)
		identity = sp_image__compute_identity(image);
	sp_image__close(image);
	free(path);
	return identity;
}

static bool was_modified(const struct mapped_file *file)
{
	struct stat status;

	return fstat(file->fd, &status) || status.st_size != file->status.st_size ||
	       memcmp(&status.st_mtim, &file->status.st_mtim, sizeof(status.st_mtim));
}

static void close_file(struct mapped_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

/* Leaves half of the descriptors to perf record. */
static bool can_keep_open(int fd)
{
	struct rlimit limit;

	/* The workload has been forked by now, so it does not inherit the higher limit. */
	if (monitor.rlimit_action == NO_CHANGE)
		rlimit__increase_nofile(&monitor.rlimit_action);
	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2;
}

static void capture_file(struct mapped_file *file, const union perf_event *event)
{
	struct sp_build_id build_id = sp_mmap_record__get_build_id(event);

	if (file->fd < 0)
		file->fd = open_mapped_file(event);
	if (file->fd < 0)
		return;
	if (!file->link)
		file->link = read_fd_link(file->fd);
	fstat(file->fd, &file->status);
	if (build_id.size)
		file->identity.build_id = build_id;
	else
		file->identity = compute_identity(file->fd);
	file->is_in_output = false;
	file->is_cached = false;
	if (!sp_file_identity__get_id(&file->identity)->size || !can_keep_open(file->fd))
		close_file(file);
}

static void observe_mapping(struct evlist *evlist, union perf_event *event)
{
	struct sp_build_id build_id = sp_mmap_record__get_build_id(event);
	struct sp_inode inode = sp_mmap_record__get_inode(event);
	char *key = build_id.size ? sp_strdup(build_id.text) : sp_inode__format(&inode);
	struct mapped_file *file;
	u64 time = 0;

	file = sp_vec__get_or_grow(&monitor.files, sp_string_pool__intern(&monitor.keys, key));
	free(key);
	if (!file->name) {
		file->name = sp_strdup(event->mmap2.filename);
		file->fd = -1;
	}
	/* A file that is overwritten in place keeps its inode. */
	if (file->fd < 0 || (!build_id.size && was_modified(file)))
		capture_file(file, event);
	if (build_id.size || file->is_in_output || !sp_file_identity__get_id(&file->identity)->size)
		return;
	evlist__parse_sample_timestamp(evlist, event, &time);
	sp_file_identity__append_record(&file->identity, &inode, time, &monitor.pending);
	file->is_in_output = true;
}

static bool maps_user_code(const union perf_event *event)
{
	u16 misc = event->header.misc;

	return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
	       !(misc & PERF_RECORD_MISC_MMAP_DATA) && event->mmap2.filename[0] == '/' &&
	       event->mmap2.filename[1] != '/';
}

/* The monitor sees neither a hardware trace nor the contents of an overwritable buffer. */
static bool has_hidden_samples(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.write_backward || evsel__is_aux_event(evsel))
			return true;
	}
	return false;
}

static void observe_record(struct evlist *evlist, union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		if (monitor.nr_samples < MIN_USEFUL_SAMPLES)
			monitor.nr_samples++;
		break;
	case PERF_RECORD_THROTTLE:
		monitor.nr_throttles++;
		break;
	case PERF_RECORD_THREAD_MAP: /* once for each output file */
		monitor.has_hidden_samples = has_hidden_samples(evlist);
		break;
	case PERF_RECORD_MMAP2:
		if (!maps_user_code(event))
			break;
		mutex_lock(&monitor.lock);
		observe_mapping(evlist, event);
		mutex_unlock(&monitor.lock);
		break;
	default:
		break;
	}
}

static union perf_event *take_next_record(void)
{
	struct perf_event_header *header = NULL;

	mutex_lock(&monitor.lock);
	if (monitor.pending_offset < monitor.pending.nr) {
		header = (void *)monitor.pending.v + monitor.pending_offset;
		monitor.pending_offset += header->size;
		/* Another thread can reallocate @pending while the record is written. */
		monitor.current_record = sp_realloc(monitor.current_record, 1, header->size);
		header = memcpy(monitor.current_record, header, header->size);
	}
	mutex_unlock(&monitor.lock);
	return (union perf_event *)header;
}

/* perf record itself caches a sampled file that has a build ID and is still at its path. */
static bool needs_copy(const struct mapped_file *file)
{
	char *link = read_fd_link(file->fd);
	bool is_gone = strcmp(link, file->link) || sp_mapped_name__is_deleted(link);

	free(link);
	return is_gone || !file->identity.build_id.size;
}

static void cache_file(struct mapped_file *file)
{
	struct sp_file_identity current = compute_identity(file->fd);
	const struct sp_build_id *id = sp_file_identity__get_id(&file->identity);
	char *path = format_fd_path(file->fd), *name = sp_mapped_name__get_path(file->name);

	/* Linking @path fails, so the cache gets a copy, which a later overwrite cannot change. */
	if (sp_file_identity__equal(&current, &file->identity) &&
	    build_id_cache__add(id->text, path, path, /*nsi=*/NULL, /*is_kallsyms=*/false,
				/*is_vdso=*/false, name, /*root_dir=*/NULL))
		sp_note(
			"Note:     cannot copy %s to the build ID cache; keep this build for the conversion",
			name);
	file->is_cached = true;
	free(name);
	free(path);
}

static void finish_output(bool use_cache, int signr)
{
	mutex_lock(&monitor.lock);
	sp_vec__for_each(file, &monitor.files) {
		if (use_cache && file->name && file->fd >= 0 && !file->is_cached &&
		    needs_copy(file))
			cache_file(file);
		file->is_in_output = false;
	}
	monitor.result.is_complete = true;
	monitor.result.was_signaled = signr != -1;
	mutex_unlock(&monitor.lock);
}

void sp_record_monitor__start(void)
{
	static const struct record_observer observer = {
		.observe = observe_record,
		.next_record = take_next_record,
		.finish = finish_output,
		.poll_timeout_ms = POLL_TIMEOUT_MS,
	};

	mutex_init(&monitor.lock);
	record_observer = &observer;
}

struct sp_record_result sp_record_monitor__stop(void)
{
	record_observer = NULL;
	sp_vec__for_each(file, &monitor.files) {
		if (file->name)
			close_file(file);
		free(file->name);
		free(file->link);
	}
	sp_vec__free(&monitor.files);
	sp_vec__free(&monitor.pending);
	sp_string_pool__exit(&monitor.keys);
	free(monitor.current_record);
	mutex_destroy(&monitor.lock);
	monitor.result.has_few_samples = monitor.nr_samples < MIN_USEFUL_SAMPLES &&
					 !monitor.has_hidden_samples;
	monitor.result.nr_throttles = monitor.nr_throttles;
	return monitor.result;
}
