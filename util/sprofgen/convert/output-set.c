// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/output-set.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/header.h"
#include "util/sprofgen/base/message.h"

static void protect_file(struct sp_output_set *set, const struct stat *st)
{
	if (S_ISREG(st->st_mode))
		sp_vec__push(&set->inputs, sp_file_id__from_stat(st));
}

/* A recording of `perf record --threads` or --kcore is a directory. */
static void protect_directory(struct sp_output_set *set, const char *path)
{
	DIR *directory = opendir(path);
	const struct dirent *entry;
	struct stat st;

	if (!directory)
		return;
	while ((entry = readdir(directory))) {
		if (!strncmp(entry->d_name, "data", strlen("data")) &&
		    !fstatat(dirfd(directory), entry->d_name, &st, 0))
			protect_file(set, &st);
	}
	closedir(directory);
}

void sp_output_set__protect(struct sp_output_set *set, const char *path)
{
	struct stat st;

	if (!strcmp(path, "-") ? fstat(STDIN_FILENO, &st) : stat(path, &st))
		return;
	if (S_ISDIR(st.st_mode))
		protect_directory(set, path);
	else
		protect_file(set, &st);
}

static bool is_descriptor_of(int fd, struct sp_file_id file)
{
	struct stat st;

	return !fstat(fd, &st) && sp_file_id__equal(sp_file_id__from_stat(&st), file);
}

/*
 * Returns what the existing file at @path is, if no output can be a new version of it, or else
 * NULL. This also covers the .dwo, .dwp and dwz files and the libraries that libdw and perf open.
 */
static const char *describe_foreign_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t nr_read;
	u64 magic;

	if (fd < 0)
		return NULL;
	nr_read = read(fd, &magic, sizeof(magic));
	close(fd);
	if (nr_read != sizeof(magic))
		return NULL;
	if (!memcmp(&magic, ELFMAG, SELFMAG))
		return "an ELF file, such as a binary or its debug info";
	return is_perf_magic(magic) ? "a recording" : NULL;
}

/* Returns why @destination may not be written, or NULL. */
static const char *find_conflict(const struct sp_output_set *set,
				 const struct sp_destination *destination)
{
	sp_vec__for_each(input, &set->inputs) {
		if (sp_file_id__equal(*input, destination->file))
			return "one of the inputs";
	}
	if (destination->kind != SP_DESTINATION_REPLACE || !destination->exists)
		return NULL;
	if (is_descriptor_of(STDOUT_FILENO, destination->file))
		return "the file that standard output is redirected to";
	if (is_descriptor_of(STDERR_FILENO, destination->file))
		return "the file that standard error is redirected to";
	return describe_foreign_file(destination->path);
}

static int check_output(const struct sp_output_set *set, const struct sp_output *output)
{
	const char *conflict = find_conflict(set, &output->destination);

	if (conflict)
		return sp_error(-EEXIST, "cannot write %s: it is %s. Choose another output",
				output->name, conflict);
	sp_vec__for_each(other, &set->outputs) {
		if (*other != output &&
		    sp_destination__collides(&(*other)->destination, &output->destination))
			return sp_error(-EEXIST, "two outputs are the same file: '%s' and '%s'",
					(*other)->name, output->name);
	}
	return 0;
}

bool sp_output_names_collide(const char *a, const char *b)
{
	struct sp_destination first = {}, second = {};
	bool collide = !sp_destination__init(&first, a) && !sp_destination__init(&second, b) &&
		       sp_destination__collides(&first, &second);

	sp_destination__exit(&first);
	sp_destination__exit(&second);
	return collide;
}

struct sp_output *sp_output_set__open(struct sp_output_set *set, const char *name)
{
	struct sp_output *output = sp_new_array(output, 1);

	sp_vec__push(&set->outputs, output);
	/* Opening changes no existing file, so the check can follow it. */
	if (sp_output__open(output, name) || check_output(set, output))
		return NULL;
	return output;
}

void sp_output_set__truncate(struct sp_output_set *set, size_t nr)
{
	while (set->outputs.nr > nr) {
		struct sp_output *output = set->outputs.v[--set->outputs.nr];

		sp_output__exit(output);
		free(output);
	}
}

int sp_output_set__flush(struct sp_output_set *set)
{
	int err = 0;

	for (size_t i = 0; !err && i < set->outputs.nr; i++)
		err = sp_output__flush(set->outputs.v[i]);
	return err;
}

int sp_output_set__commit(struct sp_output_set *set)
{
	int err = sp_output_set__flush(set);

	/* Check again, because the run may have read further files since it opened an output. */
	for (size_t i = 0; !err && i < set->outputs.nr; i++)
		err = check_output(set, set->outputs.v[i]);
	for (size_t i = 0; !err && i < set->outputs.nr; i++)
		err = sp_output__commit(set->outputs.v[i]);
	return err;
}

void sp_output_set__exit(struct sp_output_set *set)
{
	sp_output_set__truncate(set, 0);
	sp_vec__free(&set->outputs);
	sp_vec__free(&set->inputs);
	sp_string_pool__exit(&set->stems);
	sp_vec__free(&set->stem_counts);
}
