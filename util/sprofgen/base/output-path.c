// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/output-path.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/sprofgen/base/mem.h"

/* The kernel's limit on the symbolic links in one path. */
#define MAX_SYMLINKS 40

bool sp_is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) &&
	       sp_file_id__equal(sp_file_id__from_stat(&first), sp_file_id__from_stat(&second));
}

/*
 * Returns the descriptor that the link @name in the procfs directory @directory stands for, or -1
 * if that is not a descriptor of this process.
 */
static int get_own_descriptor(const char *directory, const char *name)
{
	static const char *const own_directories[] = { "/proc/self/fd", "/proc/thread-self/fd" };
	char resolved[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(own_directories); i++) {
		if (realpath(own_directories[i], resolved) && !strcmp(resolved, directory))
			return atoi(name);
	}
	return -1;
}

/*
 * Resolves the directory of @destination->path. If its last component is a symbolic link, replaces
 * the path with the link's target and returns 1. Otherwise returns 0 or a negative errno.
 */
static int follow_link(struct sp_destination *destination)
{
	char *old_path = destination->path, *name = basename(old_path);
	char *parent = sp_asprintf("%.*s.", (int)(name - old_path), old_path);
	char directory[PATH_MAX], target[PATH_MAX];
	int err = realpath(parent, directory) ? 0 : -errno;
	struct statfs fs;
	ssize_t length;

	free(parent);
	if (err)
		return err;
	destination->path = sp_asprintf("%s/%s", strcmp(directory, "/") ? directory : "", name);
	free(old_path);
	length = readlink(destination->path, target, sizeof(target) - 1);
	if (length < 0)
		return 0;

	/* A link in procfs stands for an open file, such as a log, which must not be replaced. */
	if (!statfs(directory, &fs) && fs.f_type == PROC_SUPER_MAGIC) {
		destination->fd = get_own_descriptor(directory, basename(destination->path));
		destination->kind = destination->fd < 0 ? SP_DESTINATION_APPEND :
							  SP_DESTINATION_DESCRIPTOR;
		return 0;
	}
	target[length] = '\0';
	free(destination->path);
	destination->path = *target == '/' ? sp_strdup(target) :
					     sp_asprintf("%s/%s", directory, target);
	return 1;
}

static int resolve_path(struct sp_destination *destination, const char *name)
{
	if (!*name)
		return -ENOENT;
	destination->path = sp_strdup(name);
	for (int i = 0; i <= MAX_SYMLINKS; i++) {
		int ret = follow_link(destination);

		if (ret <= 0)
			return ret;
	}
	return -ELOOP;
}

int sp_destination__init(struct sp_destination *destination, const char *name)
{
	struct stat st;
	int err;

	*destination = (struct sp_destination){ .kind = SP_DESTINATION_REPLACE, .fd = -1 };
	if (!strcmp(name, "-")) {
		destination->kind = SP_DESTINATION_DESCRIPTOR;
		destination->fd = STDOUT_FILENO;
		if (fstat(STDOUT_FILENO, &st))
			return -errno;
	} else {
		err = resolve_path(destination, name);
		if (err)
			return err;
		/* Use @name, so that the kernel applies fs.protected_symlinks. */
		if (stat(name, &st))
			return errno == ENOENT ? 0 : -errno;
	}
	destination->exists = true;
	destination->file = sp_file_id__from_stat(&st);
	destination->mode = st.st_mode;
	if (destination->kind == SP_DESTINATION_REPLACE && !S_ISREG(st.st_mode))
		destination->kind = SP_DESTINATION_APPEND;
	return 0;
}

void sp_destination__exit(struct sp_destination *destination)
{
	free(destination->path);
	destination->path = NULL;
}

bool sp_destination__collides(const struct sp_destination *a, const struct sp_destination *b)
{
	if (a->kind == SP_DESTINATION_DESCRIPTOR && a->fd == b->fd)
		return true;
	/* Several outputs can go to /dev/null or to a terminal. */
	if (a->exists && b->exists)
		return sp_file_id__equal(a->file, b->file) && !S_ISCHR(a->mode);
	return a->path && b->path && !strcmp(a->path, b->path);
}
