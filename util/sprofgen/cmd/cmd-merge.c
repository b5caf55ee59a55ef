// SPDX-License-Identifier: GPL-2.0
/* perf sprofgen merge: add up stored profiles, and convert between formats. */
#include <errno.h>
#include <inttypes.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/cmd/profile-tools.h"
#include "util/sprofgen/cmd/subcommands.h"
#include "util/sprofgen/convert/gcov-version.h"
#include "util/sprofgen/convert/output-set.h"
#include "util/sprofgen/format/gcov-tags.h"
#include "util/sprofgen/input/input-list.h"
#include "util/sprofgen/profile/passes.h"

/* The number of inputs that are in memory at once, besides the sum. */
#define BATCH_SIZE 4UL

/**
 * struct merge - The state of the subcommand.
 * @inputs: The inputs, in the order of merging.
 * @weighted_inputs: The values of --weighted-input, until they are moved to @inputs.
 * @lists: The values of --input-files.
 * @output_path: The value of -o.
 * @format: The value of --format, or SP_FORMAT_UNKNOWN.
 * @gcov_version: The value of --gcov-version, or 0.
 * @jobs: The value of -j.
 * @use_md5: Whether --use-md5 was given.
 * @compress: Whether --compress-all-sections was given.
 * @drop_symbol_list: Whether --drop-profile-symbol-list was given.
 * @as_json: Whether --json was given.
 * @sum: The first input, to which the others are added.
 * @conflicts: What was omitted from @sum.
 * @has_plain_names: Some input has names, not only GUIDs.
 * @is_downgraded: Some input has a newer version than @gcov_version.
 * @outputs: Holds the output.
 */
struct merge {
	struct sp_input_files inputs, weighted_inputs;
	DECLARE_VEC(const char *) lists;
	const char *output_path;
	enum sp_profile_format format;
	unsigned int gcov_version, jobs;
	bool use_md5, compress, drop_symbol_list, as_json;
	struct sp_stored_profile sum;
	struct sp_merge_conflicts conflicts;
	bool has_plain_names, is_downgraded;
	struct sp_output_set outputs;
};

static const char *const usage[] = { "perf sprofgen merge -i <profile>... -o <profile> [<options>]",
				     NULL };

/* The two compilers name functions and number discriminators differently. */
static int check_compiler(const struct merge *merge, const struct sp_stored_profile *input)
{
	bool is_for_gcc = input->format == SP_FORMAT_GCC;

	if (!merge->format || is_for_gcc == (merge->format == SP_FORMAT_GCC))
		return 0;
	return sp_error(
		-EINVAL,
		"%s is a profile for %s, and cannot be converted for %s. Convert its recording with --format=%s",
		input->path, is_for_gcc ? "GCC" : "LLVM", is_for_gcc ? "LLVM" : "GCC",
		sp_profile_format__get_name(merge->format));
}

static int prepare_input(struct merge *merge, struct sp_stored_profile *input)
{
	int err = check_compiler(merge, input);

	if (err)
		return err;
	merge->has_plain_names |= !input->uses_md5;
	if (merge->gcov_version) {
		merge->is_downgraded |= input->gcov.version > merge->gcov_version;
		sp_convert_gcov_version(input, merge->gcov_version);
	}
	return 0;
}

static int add_input(struct merge *merge, struct sp_stored_profile *input, u64 weight)
{
	int err = prepare_input(merge, input);

	if (err)
		return err;
	if (input == &merge->sum) {
		if (weight > 1)
			sp_profile__scale(&input->profile, weight, 1);
		return 0;
	}
	/* Without --gcov-version, the result has the newest version among the inputs. */
	if (input->format == SP_FORMAT_GCC && merge->sum.format == SP_FORMAT_GCC) {
		unsigned int version = max(input->gcov.version, merge->sum.gcov.version);

		sp_convert_gcov_version(input, version);
		sp_convert_gcov_version(&merge->sum, version);
	}
	return sp_stored_profile__merge(&merge->sum, input, weight, &merge->conflicts);
}

/* Reads the @nr inputs from index @first on in parallel, and adds them in order. */
static int add_batch(struct merge *merge, size_t first, size_t nr)
{
	struct sp_stored_profile inputs[BATCH_SIZE], *pointers[BATCH_SIZE] = {};
	const char *paths[BATCH_SIZE] = {};
	int err;

	for (size_t i = 0; i < nr; i++) {
		pointers[i] = first + i ? &inputs[i] : &merge->sum;
		paths[i] = merge->inputs.v[first + i].path;
	}
	err = sp_read_profiles(pointers, paths, nr, merge->jobs);
	for (size_t i = 0; i < nr; i++) {
		if (!err)
			err = add_input(merge, pointers[i], merge->inputs.v[first + i].weight);
		if (pointers[i] != &merge->sum)
			sp_stored_profile__exit(pointers[i]);
	}
	return err;
}

static int add_inputs(struct merge *merge)
{
	size_t nr_stdin = 0;
	int err = 0;

	sp_vec__for_each(file, &merge->inputs) {
		if (!strcmp(file->path, "-") && nr_stdin++)
			sp_exit_with_usage(usage, "standard input can be read only once");
	}
	for (size_t first = 0; !err && first < merge->inputs.nr; first += BATCH_SIZE)
		err = add_batch(merge, first, min(merge->inputs.nr - first, BATCH_SIZE));
	return err;
}

/*
 * The output may be one of the inputs, as in `merge -i all.prof new.prof -o all.prof`: it is
 * replaced only after every input was read. But that must not discard any of its contents.
 */
static bool is_lossy(const struct merge *merge)
{
	const struct sp_stored_profile *sum = &merge->sum;
	bool is_text = merge->format == SP_FORMAT_TEXT;

	return merge->conflicts.nr_instances || merge->is_downgraded ||
	       (merge->has_plain_names && (merge->use_md5 || sum->uses_md5)) ||
	       (sum->profile.symbol_list.nr && (is_text || merge->drop_symbol_list)) ||
	       (is_text && (sum->profile.flow_sensitive || sum->partial));
}

static int protect_inputs(struct merge *merge)
{
	sp_vec__for_each(list, &merge->lists)
		sp_output_set__protect(&merge->outputs, *list);
	sp_vec__for_each(file, &merge->inputs) {
		if (!strcmp(file->path, "-") || !strcmp(merge->output_path, "-"))
			sp_output_set__protect(&merge->outputs, file->path);
		else if (is_lossy(merge) && sp_output_names_collide(file->path, merge->output_path))
			return sp_error(
				-EEXIST,
				"cannot write %s: it is one of the inputs, and the result omits some of their data. Choose another output",
				merge->output_path);
	}
	return 0;
}

static int write_output(struct merge *merge)
{
	struct sp_stored_profile *sum = &merge->sum;
	struct sp_output *output;
	int err = protect_inputs(merge);

	if (err)
		return err;
	output = sp_output_set__open(&merge->outputs, merge->output_path);
	if (!output)
		return -EIO;
	sum->path = merge->output_path;
	if (sum->format != SP_FORMAT_GCC)
		sum->format = merge->format ?: SP_FORMAT_EXTBINARY;
	sum->compressed = merge->compress;
	if (merge->use_md5 && !sum->uses_md5) {
		/* The writer sets the flag for .__uniq. suffixes from the names themselves. */
		sum->has_unique_suffixes = false;
		sum->uses_md5 = true;
	}
	if (merge->drop_symbol_list || sum->format == SP_FORMAT_TEXT)
		sum->profile.symbol_list.nr = 0;
	err = sp_stored_profile__write(sum, output, sp_resolve_jobs(merge->jobs));
	if (!err)
		err = sp_output_set__commit(&merge->outputs);
	return err;
}

static void note_conflicts(const struct merge *merge)
{
	const struct sp_merge_conflicts *conflicts = &merge->conflicts;

	if (conflicts->nr_instances)
		sp_note("Omitted %" PRIu64 " samples in %" PRIu64
			" instances, such as %s: their probe checksums differ from those of an earlier input.",
			conflicts->samples, conflicts->nr_instances,
			sp_string_pool__get(&merge->sum.names, conflicts->hottest_name));
}

static void print_summary(const struct merge *merge)
{
	const struct sp_stored_profile *sum = &merge->sum;
	char *description = sp_stored_profile__describe(sum);

	sp_note("Wrote %s from %zu input%s: %s", sum->path, merge->inputs.nr,
		merge->inputs.nr == 1 ? "" : "s", description);
	if (sum->format == SP_FORMAT_TEXT && sum->uses_md5)
		sp_note(
			"The compiler reads MD5 names only from extbinary, so convert the text back before use.");
	free(description);
	if (merge->as_json) {
		struct json_object *json = sp_stored_profile__to_json(sum);

		sp_json__add_count(json, "input_count", merge->inputs.nr);
		sp_json__add_count(json, "omitted_instances", merge->conflicts.nr_instances);
		sp_json__add_count(json, "omitted_samples", merge->conflicts.samples);
		puts(json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY |
								  JSON_C_TO_STRING_SPACED |
								  JSON_C_TO_STRING_NOSLASHESCAPE));
		json_object_put(json);
	}
}

static int parse_input(const struct option *option, const char *text, int unset __maybe_unused)
{
	sp_input_files__add(option->value, text, 1);
	return 0;
}

static int parse_weighted_input(const struct option *option, const char *text,
				int unset __maybe_unused)
{
	u64 weight;
	const char *path = sp_parse_weighted_path(text, &weight);

	if (!path)
		return sp_error(
			-1,
			"invalid --weighted-input=%s: must be WEIGHT,FILE, with an integer of at least 1",
			text);
	sp_input_files__add(option->value, path, weight);
	return 0;
}

static int parse_list(const struct option *option, const char *text, int unset __maybe_unused)
{
	struct merge *merge = option->value;

	sp_vec__push(&merge->lists, text);
	return 0;
}

/* Handles --format=NAME, and llvm-profdata's --NAME. */
static int parse_format(const struct option *option, const char *text, int unset __maybe_unused)
{
	static const enum sp_profile_format formats[] = { SP_FORMAT_EXTBINARY, SP_FORMAT_TEXT,
							  SP_FORMAT_GCC };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(text ?: option->long_name, sp_profile_format__get_name(formats[i]))) {
			*(enum sp_profile_format *)option->value = formats[i];
			return 0;
		}
	}
	return sp_error(-1, "invalid --format=%s: must be extbinary, text or gcc", text);
}

#define OPT_VALUE(short_option, name, variable, argument, text, parse) \
	{ .type = OPTION_CALLBACK,                                     \
	  .short_name = (short_option),                                \
	  .long_name = (name),                                         \
	  .value = (variable),                                         \
	  .argh = (argument),                                          \
	  .help = (text),                                              \
	  .callback = (parse),                                         \
	  .flags = PARSE_OPT_NONEG }
#define OPT_FORMAT(name, variable)              \
	{ .type = OPTION_CALLBACK,              \
	  .long_name = (name),                  \
	  .value = (variable),                  \
	  .help = "the same as --format=" name, \
	  .callback = parse_format,             \
	  .flags = PARSE_OPT_NONEG | PARSE_OPT_NOARG }

static void parse_arguments(struct merge *merge, int argc, const char **argv)
{
	struct sp_option_list list = {};
	const struct option options[] = {
		OPT_VALUE('i', "input", &merge->inputs, "file", "a profile; more can follow it",
			  parse_input),
		OPT_VALUE(0, "weighted-input", &merge->weighted_inputs, "weight,file",
			  "a profile that counts <weight> times", parse_weighted_input),
		OPT_VALUE('f', "input-files", merge, "file",
			  "profiles, one per line: FILE or WEIGHT,FILE", parse_list),
		OPT_STRING('o', "output", &merge->output_path, "file",
			   "the merged profile, or - for standard output"),
		OPT_VALUE(0, "format", &merge->format, "extbinary|text|gcc",
			  "the output format (default: extbinary, or gcc for .afdo inputs)",
			  parse_format),
		OPT_FORMAT("extbinary", &merge->format),
		OPT_FORMAT("text", &merge->format),
		SP_OPT_BOOL("use-md5", &merge->use_md5,
			    "extbinary: store MD5 hashes instead of names"),
		SP_OPT_BOOL("compress-all-sections", &merge->compress,
			    "extbinary: compress with zlib"),
		SP_OPT_BOOL("drop-profile-symbol-list", &merge->drop_symbol_list,
			    "extbinary: omit the symbol lists of the inputs"),
		OPT_UINTEGER(0, "gcov-version", &merge->gcov_version,
			     "the .afdo version (default: the newest among the inputs)"),
		OPT_BOOLEAN(0, "json", &merge->as_json, "print a summary as JSON"),
		OPT_END()
	};

	sp_option_list__add(&list, options);
	sp_option_list__add_common(&list, &merge->jobs);
	argc = sp_option_list__parse(&list, argc, argv, usage, NULL);
	/*
	 * This is llvm-profdata's order, which decides between functions with different checksums.
	 */
	for (int i = 0; i < argc; i++)
		sp_input_files__add(&merge->inputs, argv[i], 1);
	sp_vec__for_each(file, &merge->weighted_inputs)
		sp_input_files__add(&merge->inputs, file->path, file->weight);
	sp_input_files__exit(&merge->weighted_inputs);
}

/* An option of one format implies that format. */
static void require_format(struct merge *merge, enum sp_profile_format format, const char *option)
{
	if (merge->format && merge->format != format)
		sp_exit_with_usage(usage, "%s requires --format=%s", option,
				   sp_profile_format__get_name(format));
	merge->format = format;
}

static void check_arguments(struct merge *merge)
{
	if (!merge->inputs.nr && !merge->lists.nr)
		sp_exit_with_usage(usage, "a profile is required. Pass it with -i");
	if (!merge->output_path)
		sp_exit_with_usage(usage, "-o is required");
	if (merge->as_json && sp_output_names_collide(merge->output_path, "-"))
		sp_exit_with_usage(usage, "with --json, -o must name a file");
	if (merge->gcov_version > SP_GCOV_MAX_VERSION)
		sp_exit_with_usage(usage, "invalid --gcov-version=%u: must be from 1 to %d",
				   merge->gcov_version, SP_GCOV_MAX_VERSION);
	if (merge->gcov_version)
		require_format(merge, SP_FORMAT_GCC, "--gcov-version");
	if (merge->use_md5)
		require_format(merge, SP_FORMAT_EXTBINARY, "--use-md5");
	if (merge->compress)
		require_format(merge, SP_FORMAT_EXTBINARY, "--compress-all-sections");
}

int sp_cmd_merge(int argc, const char **argv)
{
	struct merge merge = {};
	int err = 0;

	parse_arguments(&merge, argc, argv);
	check_arguments(&merge);
	for (size_t i = 0; !err && i < merge.lists.nr; i++)
		err = sp_input_files__read_list(&merge.inputs, merge.lists.v[i]);
	if (!err)
		err = add_inputs(&merge);
	if (!err) {
		note_conflicts(&merge);
		err = write_output(&merge);
	}
	if (!err)
		print_summary(&merge);
	sp_output_set__exit(&merge.outputs);
	sp_stored_profile__exit(&merge.sum);
	sp_input_files__exit(&merge.inputs);
	sp_vec__free(&merge.lists);
	return err ? 1 : 0;
}
