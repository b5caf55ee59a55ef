// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/cmd/profile-tools.h"

#include <errno.h>
#include <inttypes.h>
#include <subcmd/pager.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/cmd/session-options.h"
#include "util/sprofgen/convert/gcov-version.h"
#include "util/sprofgen/session/locate.h"

static int parse_percent_limit(const struct option *option, const char *text, int unset)
{
	double *limit = option->value;

	if (unset || sp_parse_real(text, 100, limit))
		return 0;
	return sp_error(-1, "invalid --%s=%s: must be a number from 0 to 100", option->long_name,
			text);
}

bool sp_parse_real(const char *text, double max_value, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && *value >= 0 && *value <= max_value;
}

void sp_profile_report__add_options(struct sp_profile_report *report, struct sp_option_list *list)
{
	const struct option options[] = {
		OPT_BOOLEAN(0, "json", &report->as_json, "print JSON instead of a table"),
		OPT_UINTEGER(0, "topn", &report->max_rows, "list at most this many functions"),
		OPT_CALLBACK(0, "percent-limit", &report->percent_limit, "percent",
			     "omit the functions below this percentage", parse_percent_limit),
		OPT_BOOLEAN(0, "demangle", &report->demangle,
			    "demangle names (default; disable with --no-demangle)"),
		OPT_END()
	};

	*report = (struct sp_profile_report){ .demangle = true };
	sp_option_list__add(list, options);
}

void sp_profile_report__start_pager(const struct sp_profile_report *report)
{
	if (!report->as_json)
		setup_pager();
}

static int parse_single_path(const struct option *option, const char *text, int unset)
{
	const char **path = option->value;

	if (unset)
		return sp_error(-1, "--no-%s is not an option", option->long_name);
	if (*path)
		return sp_error(-1, "--%s can be given only once", option->long_name);
	*path = text;
	return 0;
}

void sp_option_list__add_profile(struct sp_option_list *list, const char **path)
{
	const struct option options[] = { OPT_CALLBACK('i', "input", path, "file",
						       "the profile, or - for standard input",
						       parse_single_path),
					  OPT_END() };

	sp_option_list__add(list, options);
}

const char *sp_get_profile_path(const char *path, int argc, const char **argv,
				const char *const *usage)
{
	if (argc > (path ? 0 : 1))
		sp_exit_with_usage(usage, "unexpected argument '%s'", argv[path ? 0 : 1]);
	if (!path && !argc)
		sp_exit_with_usage(usage, "a profile is required. Pass it with -i");
	return path ?: argv[0];
}

struct read_tasks {
	struct sp_stored_profile *const *profiles;
	const char *const *paths;
	int err;
};

static void run_read_task(void *arg, size_t task, unsigned int worker __maybe_unused)
{
	struct read_tasks *tasks = arg;
	int err = sp_stored_profile__read(tasks->profiles[task], tasks->paths[task]);

	if (err)
		__atomic_store_n(&tasks->err, err, __ATOMIC_RELAXED);
}

int sp_read_profiles(struct sp_stored_profile *const *profiles, const char *const *paths, size_t nr,
		     unsigned int jobs)
{
	struct read_tasks tasks = { .profiles = profiles, .paths = paths };

	sp_worker_pool__run(sp_resolve_jobs(jobs), nr, run_read_task, &tasks);
	return tasks.err;
}

/* Returns the value of "contexts" in JSON. */
static const char *get_context_kind(const struct sp_profile *profile)
{
	if (profile->has_contexts)
		return "full";
	return profile->preinlined ? "preinlined" : "none";
}

char *sp_stored_profile__describe(const struct sp_stored_profile *stored)
{
	const struct sp_profile *profile = &stored->profile;

	if (stored->format == SP_FORMAT_GCC)
		return sp_asprintf("GCC .afdo version %u, by line", stored->gcov.version);
	return sp_asprintf("LLVM %s, by %s%s%s%s%s%s%s%s",
			   sp_profile_format__get_name(stored->format),
			   profile->by_probes ? "pseudo probe" : "line",
			   profile->has_contexts ? ", full calling contexts" : "",
			   profile->preinlined ? ", pre-inlined" : "",
			   profile->flow_sensitive ? ", flow-sensitive" : "",
			   stored->partial ? ", partial" : "",
			   stored->uses_md5 ? ", MD5 names" : "",
			   profile->symbol_list.nr ? ", symbol list" : "",
			   stored->compressed ? ", compressed" : "");
}

struct json_object *sp_stored_profile__to_json(const struct sp_stored_profile *stored)
{
	struct json_object *object = json_object_new_object();

	sp_json__add_string(object, "path", stored->path);
	sp_json__add_string(object, "format", sp_profile_format__get_name(stored->format));
	if (stored->format == SP_FORMAT_GCC)
		sp_json__add_count(object, "gcov_version", stored->gcov.version);
	sp_json__add_string(object, "locations", stored->profile.by_probes ? "probes" : "lines");
	sp_json__add_string(object, "contexts", get_context_kind(&stored->profile));
	sp_json__add(object, "flow_sensitive",
		     json_object_new_boolean(stored->profile.flow_sensitive));
	sp_json__add(object, "partial", json_object_new_boolean(stored->partial));
	sp_json__add(object, "md5", json_object_new_boolean(stored->uses_md5));
	sp_json__add(object, "compressed", json_object_new_boolean(stored->compressed));
	sp_json__add(object, "symbol_list",
		     json_object_new_boolean(stored->profile.symbol_list.nr > 0));
	return object;
}

void sp_stored_profile__print_header(const struct sp_stored_profile *stored,
				     const struct sp_function_index *index)
{
	char *description = sp_stored_profile__describe(stored);

	sp_print_line("# %s: %s", stored->path, description);
	sp_print_line("# %" PRIu64 " samples, %u functions, %u instances", index->samples,
		      index->nr_functions, index->nr_instances);
	free(description);
}

void sp_whole_binary__add_options(struct sp_whole_binary *binary, struct sp_option_list *list)
{
	const struct option options[] = {
		OPT_CALLBACK(0, "binary", &binary->path, "file",
			     "a build of the program, with debug info or pseudo probes",
			     parse_single_path),
		OPT_STRING(0, "debug-binary", &binary->debug_path, "file",
			   "its separate debug info"),
		OPT_END()
	};

	sp_option_list__add(list, options);
	sp_option_list__add_common(list, &binary->jobs);
}

static int open_files(struct sp_whole_binary *binary)
{
	struct sp_reader_config config = {};
	char *error_message = NULL, *real_path;
	int err = sp_session_options__init(&config);

	if (err)
		return err;
	binary->image = sp_locate__open(binary->path, &error_message);
	if (!binary->image) {
		sp_print_error("%s", error_message);
		free(error_message);
		return -EINVAL;
	}
	sp_patches__scan(binary->image, binary->image->is_module);
	sp_insn_cache__init(&binary->insn_cache, binary->image);
	binary->request.files.image = binary->image;
	real_path = realpath(binary->path, NULL);
	err = sp_locate__debug_files(&binary->request.files, real_path ?: binary->path,
				     binary->debug_path);
	free(real_path);
	return err;
}

static void select_all_functions(struct sp_program_request *request)
{
	const struct sp_binary_files *files = &request->files;
	struct sp_symbols symbols;

	sp_symbols__init(&symbols, files->debug && sp_image__has_section(files->debug, ".symtab") ?
					   files->debug :
					   files->image);
	sp_vec__for_each(symbol, &symbols.all)
		sp_vec__push(&request->sampled, symbol->start);
	sp_pc_set__sort(&request->sampled);
	sp_symbols__exit(&symbols);
}

static int check_debug_info(const struct sp_whole_binary *binary, bool needs_lines)
{
	const struct sp_program *program = &binary->program;

	if (program->by_probes && !needs_lines) {
		if (program->probes.nodes.nr > 1)
			return 0;
		return sp_error(
			-ENODATA,
			"%s has no symbols for its pseudo probes. Pass the unstripped file, or use --debug-binary",
			binary->path);
	}
	if (program->dwarf.nr_missing_units)
		return sp_error(
			-ENOENT,
			"%u .dwo files of %s were not found. Restore them in the build directory",
			program->dwarf.nr_missing_units, binary->path);
	sp_vec__for_each(scope, &program->dwarf.scopes) {
		if (scope->first_line)
			return 0;
	}
	return sp_error(
		-ENODATA,
		"%s has no debug info for its functions. Build it with -g, or use --debug-binary",
		binary->path);
}

/* Static libraries can be from another compiler, so this takes the one with the most scopes. */
static unsigned int find_gcc_release(const struct sp_program *program)
{
	struct sp_map scope_counts = {};
	u32 best = 0;

	sp_vec__for_each(origin, &program->dwarf.origins) {
		u64 count = origin->producer ? ++*sp_map__findnew(&scope_counts, origin->producer) :
					       0;

		if (count > sp_map__get(&scope_counts, best))
			best = origin->producer;
	}
	sp_map__exit(&scope_counts);
	return sp_gcc_release__parse(sp_string_pool__get(&program->names, best));
}

int sp_whole_binary__load(struct sp_whole_binary *binary, const struct sp_stored_profile *stored,
			  bool needs_source)
{
	struct sp_program_request *request = &binary->request;
	bool for_gcc = stored->format == SP_FORMAT_GCC;
	int err = open_files(binary);

	if (err)
		return err;
	request->insn_cache = &binary->insn_cache;
	request->correlation = stored->profile.by_probes ? SP_BY_PROBES_OR_LINES : SP_BY_LINES;
	request->lines = needs_source;
	request->origins = for_gcc;
	request->jobs = sp_resolve_jobs(binary->jobs);
	select_all_functions(request);
	err = sp_program__load(&binary->program, request);
	if (!err)
		err = check_debug_info(binary, needs_source);
	if (err)
		return err;
	if (for_gcc) {
		binary->gcc.release = find_gcc_release(&binary->program);
		binary->gcc.keep_all_statements = true;
		binary->gcc.version = stored->gcov.version;
		sp_gcc_scopes__rewrite_program(&binary->gcc, &binary->program);
	}
	sp_binary_outline__init(&binary->outline, &binary->program, for_gcc);
	sp_vec__for_each(call, &binary->gcc.outlined)
		sp_binary_outline__add_inlined_call(&binary->outline, call->caller, call->scope);
	return 0;
}

void sp_whole_binary__exit(struct sp_whole_binary *binary)
{
	sp_binary_outline__exit(&binary->outline);
	sp_gcc_scopes__exit(&binary->gcc);
	sp_program__exit(&binary->program);
	sp_locate__close_debug_files(&binary->request.files);
	sp_vec__free(&binary->request.sampled);
	sp_insn_cache__exit(&binary->insn_cache);
	sp_image__close(binary->image);
	sp_session_options__exit();
}
