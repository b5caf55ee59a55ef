// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/locate.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/zalloc.h>
#include <unistd.h>
#ifdef HAVE_DEBUGINFOD_SUPPORT
#include <elfutils/debuginfod.h>
#endif

#include "util/build-id.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/build-id.h"
#include "util/sprofgen/session/debug-match.h"
#include "util/symbol.h"

struct search {
	struct sp_file_identity identity;
	bool (*accept)(const struct search *search, const struct sp_image *image);
	const struct sp_image *binary;  /* the binary whose debug file is searched for */
	struct sp_image *found;
	char *error_message;    /* why the first candidate was rejected */
};

static const char *check_image(const struct sp_image *image)
{
	if (!sp_arch__find(image->machine))
		return "its instruction set is neither x86-64 nor AArch64";
	if (!image->text.nr)
		return "it has no code. If it is a debug file, pass it with --debug-binary";
	return NULL;
}

struct sp_image *sp_locate__open(const char *path, char **error_message)
{
	const char *reason;
	struct sp_image *image = sp_image__open(path, &reason);

	if (image)
		reason = check_image(image);
	if (!reason)
		return image;
	sp_image__close(image);
	*error_message = sp_asprintf(
		"cannot use %s: %s. Pass an intact copy of the recorded binary with --binary", path,
		reason);
	return NULL;
}

static void try_path(struct search *search, const char *path)
{
	struct sp_image *image;
	char *error_message = NULL;
	const char *reason;

	if (search->found)
		return;
	pr_debug2("sprofgen: trying %s\n", path);
	image = search->accept ? sp_image__open(path, &reason) :
				 sp_locate__open(path, &error_message);
	if (image)
		error_message = sp_image__check_identity(image, &search->identity);
	if (image && !error_message && (!search->accept || search->accept(search, image)))
		search->found = image;

	if (!search->found)
		sp_image__close(image);
	if (search->error_message)
		free(error_message);
	else
		search->error_message = error_message;
}

/* Tries the path that perf derives from @name and the build ID, for each entry of @type. */
static void try_standard_paths(struct search *search, const char *name,
			       const enum dso_binary_type *type)
{
	const struct sp_build_id *id = sp_file_identity__get_id(&search->identity);
	struct dso *dso = dso__new(name);
	char path[PATH_MAX], root[] = "";
	struct build_id bid;

	if (!dso)
		return;
	if (id->size) {
		build_id__init(&bid, id->data, id->size);
		dso__set_build_id(dso, &bid);
	}
	for (; *type != DSO_BINARY_TYPE__NOT_FOUND && !search->found; type++) {
		if (!dso__read_binary_type_filename(dso, *type, root, path, sizeof(path)))
			try_path(search, path);
	}
	dso__put(dso);
}

/* DEBUGINFOD_URLS is empty unless the user opted in; see perf_debuginfod_setup(). */
static void try_debuginfod(struct search *search __maybe_unused)
{
#ifdef HAVE_DEBUGINFOD_SUPPORT
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	debuginfod_client *client;
	char *path;
	int fd;

	if (search->found || !search->identity.build_id.size || !urls || !*urls)
		return;
	client = debuginfod_begin();
	if (!client)
		return;
	fd = (search->accept ? debuginfod_find_debuginfo : debuginfod_find_executable)(
		client, search->identity.build_id.data, search->identity.build_id.size, &path);
	if (fd >= 0) {
		close(fd);
		try_path(search, path);
		free(path);
	}
	debuginfod_end(client);
#endif
}

/* Without a build ID, only the checksum in .gnu_debuglink identifies the debug file. */
static bool is_debug_file(const struct search *search, const struct sp_image *image)
{
	if (!sp_image__has_dwarf(image))
		return false;
	return search->identity.build_id.size || sp_image__has_debuglink_to(search->binary, image);
}

/* A dwz file that has only strings has no .debug_info. */
static bool is_any_file(const struct search *search __maybe_unused,
			const struct sp_image *image __maybe_unused)
{
	return true;
}

static const enum dso_binary_type debug_path_types[] = {
	DSO_BINARY_TYPE__BUILD_ID_CACHE_DEBUGINFO,
	DSO_BINARY_TYPE__BUILDID_DEBUGINFO,
	DSO_BINARY_TYPE__DEBUGLINK,
	DSO_BINARY_TYPE__FEDORA_DEBUGINFO,
	DSO_BINARY_TYPE__UBUNTU_DEBUGINFO,
	DSO_BINARY_TYPE__MIXEDUP_UBUNTU_DEBUGINFO,
	DSO_BINARY_TYPE__OPENEMBEDDED_DEBUGINFO,
	DSO_BINARY_TYPE__BUILD_ID_CACHE,
	DSO_BINARY_TYPE__SYSTEM_PATH_DSO,
	DSO_BINARY_TYPE__NOT_FOUND,
};

/* Tries @subdirectory followed by @name, relative to the directory of @image. */
static void try_link(struct search *search, const struct sp_image *image, const char *subdirectory,
		     const char *name)
{
	char *real_path = realpath(image->path, NULL);
	char *path = sp_asprintf("%s/%s%s", *name == '/' || !real_path ? "" : dirname(real_path),
				 subdirectory, name);

	try_path(search, path);
	free(path);
	free(real_path);
}

static const char *get_link_name(struct sp_bytes link)
{
	return link.data && memchr(link.data, 0, link.size) ? (const char *)link.data : NULL;
}

static const enum dso_binary_type binary_path_types[] = {
	DSO_BINARY_TYPE__SYSTEM_PATH_DSO,
	DSO_BINARY_TYPE__BUILD_ID_CACHE,
	DSO_BINARY_TYPE__NOT_FOUND,
};

static struct sp_image *finish_search(struct search *search, char **error_message)
{
	try_debuginfod(search);
	if (search->found)
		free(search->error_message);
	else
		*error_message = search->error_message;
	return search->found;
}

struct sp_image *sp_locate__binary(const char *name, const struct sp_file_identity *identity,
				   char **error_message)
{
	struct search search = { .identity = *identity };

	try_standard_paths(&search, name, binary_path_types);
	return finish_search(&search, error_message);
}

/* perf's own list of paths uses the running kernel's release, and is empty under --symfs. */
struct sp_image *sp_locate__vmlinux(const char *release, const struct sp_build_id *build_id,
				    char **error_message)
{
	static const char *const path_affixes[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct search search = { .identity.build_id = *build_id };
	char *ignored = NULL;

	for (size_t i = 0; release && i < ARRAY_SIZE(path_affixes); i++) {
		char *path = sp_asprintf("%s%s%s%s", symbol_conf.symfs, path_affixes[i][0], release,
					 path_affixes[i][1]);

		try_path(&search, path);
		free(path);
	}
	try_standard_paths(&search, SP_VMLINUX, debug_path_types);
	try_standard_paths(&search, "/boot/vmlinux", binary_path_types);
	if (finish_search(&search, &ignored))
		return search.found;
	free(ignored);
	*error_message = sp_asprintf(
		"the vmlinux of the recorded kernel (release %s, build-id %s) was not found. Pass it with --vmlinux, or install its debug package",
		release ?: "unknown", build_id->size ? build_id->text : "unknown");
	return NULL;
}

static const char *const module_suffixes[] = { "", ".xz", ".zst", ".gz" };

int sp_locate__module_len(const char *path)
{
	for (const char *end = path; (end = strstr(end, ".ko"));) {
		end += strlen(".ko");
		for (size_t i = 0; i < ARRAY_SIZE(module_suffixes); i++) {
			if (!strcmp(end, module_suffixes[i]))
				return end - path;
		}
	}
	return 0;
}

/* Installed modules are often stripped, so those in the build tree come first. */
struct sp_image *sp_locate__module(const char *name, const struct sp_image *vmlinux,
				   const struct sp_build_id *build_id, char **error_message)
{
	const char *in_tree = strstr(name, "/kernel/");
	const char *file_name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
	struct search search = { .identity.build_id = *build_id };

	if (vmlinux) {
		try_link(&search, vmlinux, "", in_tree ? in_tree + strlen("/kernel/") : file_name);
		zfree(&search.error_message);
	}
	for (size_t i = 0; i < ARRAY_SIZE(module_suffixes); i++) {
		char *path = sp_asprintf("%s%s", name, module_suffixes[i]);

		try_standard_paths(&search, path, binary_path_types);
		free(path);
	}
	/* A module's debug file usually has its code too. */
	try_standard_paths(&search, name, debug_path_types);
	return finish_search(&search, error_message);
}

static struct sp_image *find_debug_file(const struct sp_image *image, const char *name)
{
	struct search search = {
		.identity.build_id = image->build_id,
		.accept = is_debug_file,
		.binary = image,
	};
	const char *link = get_link_name(sp_image__get_section(image, ".gnu_debuglink"));
	char *real_path = realpath(image->path, NULL);

	if (link) {
		try_link(&search, image, "", link);
		try_link(&search, image, ".debug/", link);
	}
	try_standard_paths(&search, name, debug_path_types);
	if (real_path)
		try_standard_paths(&search, real_path, debug_path_types);
	try_debuginfod(&search);
	free(search.error_message);
	free(real_path);
	return search.found;
}

static int find_dwz_file(struct sp_binary_files *files)
{
	const struct sp_image *debug = files->debug ?: files->image;
	struct search search = { .accept = is_any_file };
	struct sp_build_id *build_id = &search.identity.build_id;
	const char *name = sp_image__get_supplementary_link(debug, build_id);

	if (!name)
		return 0;
	try_link(&search, debug, "", name);
	try_standard_paths(&search, name, debug_path_types);
	try_debuginfod(&search);
	free(search.error_message);
	files->shared = search.found;
	if (!search.found)
		return sp_error(
			-ENOENT,
			"%s: part of its debug info is in %s, build-id %s, which was not found. Install it, or use --symfs or --debuginfod",
			debug->path, name, build_id->text);
	return 0;
}

static int open_debug_file(struct sp_binary_files *files, const char *path)
{
	const struct sp_build_id *expected = &files->image->build_id;
	const char *reason;

	files->debug = sp_image__open(path, &reason);
	if (!files->debug)
		return sp_error(-EINVAL, "cannot use %s: %s. Check --debug-binary", path, reason);
	if (!sp_build_id__equal(&files->debug->build_id, expected))
		return sp_image__report_mismatch(files->debug, files->image->path, expected,
						 "--debug-binary");
	reason = expected->size ? NULL : sp_image__check_debug_file(files->image, files->debug);
	if (reason)
		return sp_error(
			-ESTALE,
			"%s is not the debug file of %s: %s. Pass the matching file with --debug-binary",
			path, files->image->path, reason);
	return 0;
}

int sp_locate__debug_files(struct sp_binary_files *files, const char *name, const char *debug_path)
{
	int err = 0;

	if (debug_path)
		err = open_debug_file(files, debug_path);
	else if (!sp_image__has_dwarf(files->image))
		files->debug = find_debug_file(files->image, name);
	if (err)
		return err;
	return find_dwz_file(files);
}

void sp_locate__close_debug_files(struct sp_binary_files *files)
{
	sp_image__close(files->debug);
	sp_image__close(files->shared);
}
