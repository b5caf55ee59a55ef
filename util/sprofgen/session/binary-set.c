// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/binary-set.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/locate.h"

/* Returns NULL, or an error message that the caller frees. */
static char *add_file(struct sp_binary_set *set, const char *path, bool is_explicit)
{
	char *error_message = NULL;
	struct sp_image *image = sp_locate__open(path, &error_message);
	struct sp_binary_file file = { .is_explicit = is_explicit };

	if (!image)
		return error_message;
	file.path = sp_strdup(path);
	file.real_path = realpath(path, NULL) ?: sp_strdup(path);
	file.build_id = image->build_id;
	file.has_dwarf = sp_image__has_dwarf(image);
	sp_vec__push(&set->files, file);
	set->has_modules |= image->is_module;
	sp_image__close(image);
	return NULL;
}

static int cmp_entry_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Most files in a build directory are sources and objects, and need not be opened. */
static bool may_be_binary(const FTSENT *entry)
{
	return entry->fts_info == FTS_F &&
	       ((entry->fts_statp->st_mode & 0111) || strstr(entry->fts_name, ".so") ||
		sp_locate__module_len(entry->fts_name));
}

static int add_directory(struct sp_binary_set *set, const char *path)
{
	char *root = realpath(path, NULL), *roots[] = { root, NULL };
	const FTSENT *entry;
	FTS *tree;

	if (!root)
		return sp_error(-ENOENT, "cannot read the directory %s: %m", path);
	sp_vec__push(&set->directories, root);
	tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, cmp_entry_names);
	if (!tree)
		return sp_error(-EIO, "cannot read the directory %s: %m", path);
	while ((entry = fts_read(tree))) {
		if (may_be_binary(entry))
			free(add_file(set, entry->fts_path, /*is_explicit=*/false));
	}
	fts_close(tree);
	return 0;
}

int sp_binary_set__add(struct sp_binary_set *set, const char *path)
{
	char *error_message;
	struct stat st;

	if (!stat(path, &st) && S_ISDIR(st.st_mode))
		return add_directory(set, path);
	error_message = add_file(set, path, /*is_explicit=*/true);
	if (!error_message)
		return 0;
	sp_print_error("%s", error_message);
	free(error_message);
	return -EINVAL;
}

void sp_binary_set__exit(struct sp_binary_set *set)
{
	sp_vec__for_each(file, &set->files) {
		free(file->path);
		free(file->real_path);
	}
	sp_vec__for_each(directory, &set->directories)
		free(*directory);
	sp_vec__free(&set->files);
	sp_vec__free(&set->directories);
}

/* A build tree can have both the stripped and the unstripped copy of a build. */
static const struct sp_binary_file *find_by_build_id(const struct sp_binary_set *set,
						     const struct sp_build_id *build_id)
{
	const struct sp_binary_file *best = NULL;

	sp_vec__for_each(file, &set->files) {
		if (sp_build_id__equal(&file->build_id, build_id) &&
		    (!best || (file->has_dwarf && !best->has_dwarf)))
			best = file;
	}
	return best;
}

static bool has_base_name(const struct sp_binary_file *file, const char *name)
{
	return !strcmp(basename(file->path), basename(name)) ||
	       !strcmp(basename(file->real_path), basename(name));
}

/*
 * Returns the only file with the base name of @name. An unrelated program of that name may exist
 * at the recorded path, so in that case only a file that --binary names can match.
 */
static const struct sp_binary_file *find_by_base_name(const struct sp_binary_set *set,
						      const char *name, bool explicit_only)
{
	const struct sp_binary_file *match = NULL;

	sp_vec__for_each(file, &set->files) {
		if ((explicit_only && !file->is_explicit) || !has_base_name(file, name))
			continue;
		if (match && strcmp(match->real_path, file->real_path))
			return NULL;
		match = file;
	}
	return match;
}

static const struct sp_binary_file *find_by_name(const struct sp_binary_set *set, const char *name)
{
	const struct sp_binary_file *match = NULL;
	char *error_message = NULL;
	struct sp_image *recorded;

	sp_vec__for_each(file, &set->files) {
		if (!strcmp(file->real_path, name))
			return file;
	}
	recorded = sp_locate__binary(name, &(struct sp_file_identity){}, &error_message);
	if (recorded && recorded->build_id.size)
		match = find_by_build_id(set, &recorded->build_id);
	if (!match)
		match = find_by_base_name(set, name, /*explicit_only=*/recorded);
	sp_image__close(recorded);
	free(error_message);
	return match;
}

const struct sp_binary_file *sp_binary_set__find(const struct sp_binary_set *set, const char *name,
						 const struct sp_build_id *build_id)
{
	return build_id->size ? find_by_build_id(set, build_id) : find_by_name(set, name);
}

bool sp_binary_set__contains(const struct sp_binary_set *set, const char *name,
			     const struct sp_build_id *build_id)
{
	sp_vec__for_each(directory, &set->directories) {
		if (sp_is_under_directory(name, *directory))
			return true;
	}
	return sp_binary_set__find(set, name, build_id);
}

bool sp_is_under_directory(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	return !strncmp(path, directory, length) && path[length] == '/';
}

static bool is_system_path(const char *path)
{
	static const char *const directories[] = {
		"/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/sbin", "/snap", "/usr",
	};

	if (sp_is_under_directory(path, "/usr/local") || sp_is_under_directory(path, "/usr/src"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		if (sp_is_under_directory(path, directories[i]))
			return true;
	}
	return false;
}

bool sp_is_project_binary(const char *name, const struct sp_image *image)
{
	if (*name != '/' || is_system_path(name) || sp_locate__module_len(name))
		return false;
	return !image || sp_image__has_dwarf(image) ||
	       sp_image__has_section(image, ".pseudo_probe") ||
	       sp_image__has_section(image, ".gnu_debuglink");
}
