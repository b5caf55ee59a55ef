// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/conversion.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/gen/coverage.h"
#include "util/sprofgen/session/locate.h"

int sp_conversion__open_files(struct sp_conversion *conversion)
{
	struct sp_program_request *request = &conversion->request;
	const struct sp_target *target = conversion->target;
	int err;

	request->files.image = target->image;
	sp_list_sampled_pcs(&request->sampled, &target->counts, target->image);
	err = sp_locate__debug_files(&request->files, target->name,
				     conversion->inputs->debug_binary);
	if (!err && request->files.debug)
		sp_output_set__protect(conversion->output_set, request->files.debug->path);
	return err;
}

static int load_program(struct sp_conversion *conversion)
{
	const struct sp_convert_config *config = conversion->config;
	struct sp_program_request *request = &conversion->request;
	struct sp_target *target = conversion->target;
	bool by_lines = config->by_lines || (conversion->needs & SP_NEEDS_LINES);
	int err;

	*request = (struct sp_program_request){
		.insn_cache = sp_target__get_insn_cache(target),
		.correlation = by_lines ? SP_BY_LINES : SP_BY_PROBES_OR_LINES,
		.lines = sp_mispredict_config__has_outputs(&config->mispredict),
		.origins = conversion->needs & SP_NEEDS_ORIGINS,
		.list_all = config->list_symbols,
		.correct_metadata = conversion->gen.policy->correct_metadata &&
				    (conversion->needs & SP_NEEDS_PROFILE),
		.jobs = conversion->gen.jobs,
	};
	err = sp_conversion__open_files(conversion);
	if (err)
		return err;
	return sp_program__load(&conversion->program, request);
}

/* With --all, one binary with unreadable debug info or probes must not abort the others. */
static int load_program_or_skip(struct sp_conversion *conversion)
{
	char *message = NULL;
	int err;

	if (!conversion->inputs->all)
		return load_program(conversion);
	sp_capture_errors(&message);
	err = load_program(conversion);
	sp_capture_errors(NULL);
	if (err)
		err = sp_conversion__skip(conversion, "%s", message);
	free(message);
	return err;
}

/* With -gline-tables-only, no function has a first line that line offsets could start from. */
static bool has_first_lines(const struct sp_dwarf *dwarf)
{
	sp_vec__for_each(scope, &dwarf->scopes) {
		if (scope->first_line)
			return true;
	}
	return false;
}

static int check_debug_info(struct sp_conversion *conversion)
{
	const struct sp_program *program = &conversion->program;
	const char *path = conversion->target->image->path;
	bool by_lines = conversion->request.correlation == SP_BY_LINES;
	u32 nr_missing = program->dwarf.nr_missing_units;

	if (!program->has_dwarf)
		return sp_conversion__skip(conversion,
					   "%s has no debug info%s. Build it with -g, install its debug package, or use --debug-binary or --debuginfod",
					   path, by_lines ? "" : " and no pseudo probes");
	if (nr_missing && !has_first_lines(&program->dwarf))
		return sp_conversion__skip(conversion,
					   "the .dwo files with the debug info of %s were not found. Restore them in the build directory, or next to the binary",
					   path);
	if (!has_first_lines(&program->dwarf))
		return sp_conversion__skip(conversion,
					   "the debug info of %s does not describe the sampled functions. Build them with -g, or with -gline-tables-only -fdebug-info-for-profiling",
					   path);
	if (nr_missing)
		sp_output_summary__add_note(&conversion->summary,
					    "%u .dwo files were not found; restore them in the build directory",
					    nr_missing);
	return 0;
}

int sp_conversion__load(struct sp_conversion *conversion)
{
	const struct sp_target *target = conversion->target;
	const struct sp_program *program = &conversion->program;
	int err = load_program_or_skip(conversion);

	sp_conversion__end_stage(conversion, "probes and debug info");
	if (err)
		return err;
	if (program->by_probes && target->counts.named_calls.nr)
		return sp_error(-EINVAL,
				"the contexts of the unsymbolized profile are by line, but %s has pseudo probes. Add --use-dwarf-correlation",
				target->image->path);
	if (!program->by_probes && (conversion->needs & SP_NEEDS_DEBUG_INFO))
		return check_debug_info(conversion);
	return 0;
}

void sp_conversion__unload(struct sp_conversion *conversion)
{
	sp_program__exit(&conversion->program);
	sp_locate__close_debug_files(&conversion->request.files);
	sp_vec__free(&conversion->request.sampled);
}

bool sp_conversion__built_by(const struct sp_conversion *conversion, const char *compiler)
{
	sp_vec__for_each(producer, &conversion->program.dwarf.producers) {
		if (strstr(sp_string_pool__get(&conversion->program.names, *producer), compiler))
			return true;
	}
	return false;
}
