// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/output-names.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "util/sprofgen/base/message.h"
#include "util/util.h"

/* This leaves space for a build ID, a number and a suffix within NAME_MAX. */
#define MAX_STEM_LENGTH 180

static char *make_stem(const char *path)
{
	char *stem = sp_asprintf("%.*s", MAX_STEM_LENGTH, basename(path));

	/* The file must not be hidden, look like an option, or send control codes to a terminal. */
	for (char *c = stem; *c; c++) {
		if ((u8)*c < ' ' || *c == 0x7f || (c == stem && (*c == '.' || *c == '-')))
			*c = '_';
	}
	return stem;
}

static char *get_stem(const struct sp_input_set *inputs, const struct sp_target *target)
{
	return make_stem(sp_input_set__get_binary(inputs) ?: target->name);
}

static bool has_output(const struct sp_output_set *outputs, const char *prefix, const char *suffix)
{
	size_t length = strlen(prefix);

	sp_vec__for_each(output, &outputs->outputs) {
		const char *name = (*output)->name;

		if (!strncmp(name, prefix, length) && !strcmp(name + length, suffix))
			return true;
	}
	return false;
}

static u32 *findnew_stem_count(struct sp_output_set *set, const char *stem)
{
	return sp_vec__get_or_grow(&set->stem_counts, sp_string_pool__intern(&set->stems, stem));
}

/* Whether several selected binaries have @stem. The first call counts all of their stems. */
static bool is_shared_stem(const struct sp_conversion *conversion, const char *stem)
{
	struct sp_output_set *set = conversion->output_set;

	if (!set->stem_counts.nr) {
		sp_vec__for_each(target, &conversion->inputs->selected) {
			char *target_stem = get_stem(conversion->inputs, *target);

			++*findnew_stem_count(set, target_stem);
			free(target_stem);
		}
	}
	return *findnew_stem_count(set, stem) > 1;
}

/* Returns the path without its suffix. @directory is empty, or ends with a slash. */
static char *get_default_prefix(const struct sp_conversion *conversion, const char *directory)
{
	const char *suffix = conversion->config->format->suffixes[0], *build_id = "";
	char *stem = get_stem(conversion->inputs, conversion->target), *prefix;

	if (is_shared_stem(conversion, stem))
		build_id = conversion->target->build_id.text;
	prefix = sp_asprintf("%s%s%s%s", directory, stem, *build_id ? "-" : "", build_id);
	for (int number = 2; has_output(conversion->output_set, prefix, suffix); number++) {
		free(prefix);
		prefix = sp_asprintf("%s%s-%d", directory, stem, number);
	}
	free(stem);
	return prefix;
}

/* Returns the directory for outputs with default names: empty, or with a final slash. */
static char *get_output_directory(const struct sp_convert_config *config)
{
	return config->output ? sp_asprintf("%s/", config->output) : sp_strdup("");
}

static int make_directory(const char *directory)
{
	/* mkdir_p() accepts only absolute paths. */
	char *path = sp_asprintf("%s%s", *directory == '/' ? "" : "/proc/self/cwd/", directory);
	int err = 0;

	if (mkdir_p(path, 0777) && errno != EEXIST)
		err = sp_error(-EIO, "cannot create the directory %s: %m", directory);
	free(path);
	return err;
}

static int open_outputs(struct sp_conversion *conversion, const char *prefix, bool add_suffix)
{
	const struct sp_format *format = conversion->config->format;

	for (size_t i = 0; i < sp_format__count_outputs(format); i++) {
		char *path = sp_asprintf("%s%s", prefix, add_suffix ? format->suffixes[i] : "");

		conversion->outputs[i] = sp_output_set__open(conversion->output_set, path);
		free(path);
		if (!conversion->outputs[i])
			return -EIO;
	}
	sp_output_summary__set_output(&conversion->summary, conversion->outputs[0]->name);
	return 0;
}

int sp_conversion__open_outputs(struct sp_conversion *conversion)
{
	const struct sp_convert_config *config = conversion->config;
	char *directory, *prefix;
	int err = 0;

	if (config->output && !conversion->inputs->all)
		return open_outputs(conversion, config->output,
				    sp_format__count_outputs(config->format) > 1);

	directory = get_output_directory(config);
	prefix = get_default_prefix(conversion, directory);
	if (*directory)
		err = make_directory(directory);
	if (!err)
		err = open_outputs(conversion, prefix, /*add_suffix=*/true);
	free(directory);
	free(prefix);
	return err;
}

struct sp_output *sp_open_combined_output(const struct sp_convert_config *config,
					  const struct sp_input_set *inputs,
					  struct sp_output_set *outputs)
{
	const char *first = inputs->binaries.v[0];
	const struct sp_binary_set *set = &inputs->binary_set;
	struct sp_output *output;
	char *stem, *path;

	if (config->output)
		return sp_output_set__open(outputs, config->output);
	/* The real path has the name of a directory that is given as "." or "build/". */
	if (set->directories.nr && sp_is_same_file(first, set->directories.v[0]))
		first = set->directories.v[0];
	stem = make_stem(first);
	path = sp_asprintf("%s%s", *stem ? stem : "root", config->format->suffixes[0]);
	output = sp_output_set__open(outputs, path);
	free(path);
	free(stem);
	return output;
}

static bool has_format_suffix(const struct sp_format *format, const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < sp_format__count_outputs(format); i++) {
		size_t suffix_length = strlen(format->suffixes[i]);

		if (length > suffix_length &&
		    !strcmp(name + length - suffix_length, format->suffixes[i]))
			return true;
	}
	return false;
}

void sp_find_stale_outputs(const struct sp_convert_config *config,
			   const struct sp_output_set *outputs, struct sp_text_lines *paths)
{
	char *directory = get_output_directory(config);
	struct dirent **entries = NULL;
	int nr = scandir(*directory ? directory : ".", &entries, NULL, alphasort);

	for (int i = 0; i < nr; i++) {
		const char *name = entries[i]->d_name;

		if (has_format_suffix(config->format, name) &&
		    !has_output(outputs, directory, name))
			sp_vec__push(paths, sp_asprintf("%s%s", directory, name));
		free(entries[i]);
	}
	free(entries);
	free(directory);
}
