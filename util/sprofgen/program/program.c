// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/program.h"

#include "util/sprofgen/binary/suffixes.h"
#include "util/sprofgen/program/discriminator.h"
#include "util/sprofgen/program/probe-corrections.h"

/* The bits of a flow-sensitive discriminator that are assigned before code generation. */
#define FS_BASE_MASK 0xff

static int load_dwarf(struct sp_program *program, const struct sp_program_request *request,
		      const struct sp_aliases *aliases)
{
	const struct sp_binary_files *files = &request->files;
	const struct sp_image *source = files->debug ?: files->image;
	struct sp_dwarf_request dwarf = {
		.path = source->path,
		.shared_path = files->shared ? files->shared->path : NULL,
		.image = files->image,
		.selected_pcs = &request->sampled,
		.aliases = aliases,
		.lines = request->lines || !program->by_probes,
		.origins = request->origins,
		.list_all = request->list_all,
		.jobs = request->jobs,
	};

	program->has_dwarf = sp_image__has_dwarf(source);
	return program->has_dwarf ? sp_dwarf__read(&program->dwarf, &dwarf, &program->names) : 0;
}

/* With probes, functions without DWARF have a profile too, so list every symbol. */
static void list_symbols(struct sp_program *program)
{
	sp_vec__for_each(symbol, &program->symbols.all) {
		if (symbol == sp_symbols__find(&program->symbols, symbol->start))
			sp_vec__push(
				&program->dwarf.symbol_list,
				sp_string_pool__intern_bytes(&program->names, symbol->name,
							     sp_name__source_len(symbol->name)));
	}
}

static void correct_metadata(struct sp_program *program)
{
	if (!program->by_probes) {
		sp_dwarf__resolve_minimal_functions(&program->dwarf, &program->symbols,
						    &program->names);
		return;
	}
	sp_probes__skip_kcfi_checks(&program->probes, program->insn_cache);
	sp_probes__remove_overridden(&program->probes, program->insn_cache, &program->symbols,
				     &program->names);
}

static void find_functions(struct sp_program *program, const struct sp_program_request *request,
			   const struct sp_aliases *aliases)
{
	const struct sp_probes *probes = program->by_probes ? &program->probes : NULL;

	if (request->correct_metadata)
		correct_metadata(program);
	if (probes && request->list_all)
		list_symbols(program);
	sp_functions__init(&program->functions, &program->symbols, &program->dwarf, probes,
			   &program->names);
	sp_folds__init(&program->folds, aliases, &program->functions, &program->dwarf, probes,
		       &program->names);
}

int sp_program__load(struct sp_program *program, struct sp_program_request *request)
{
	const struct sp_image *image = request->files.image, *debug = request->files.debug;
	struct sp_probe_sections sections;
	struct sp_aliases aliases = {};
	int err;

	memset(program, 0, sizeof(*program));
	program->insn_cache = request->insn_cache;
	sp_symbols__init(&program->symbols,
			 debug && sp_image__has_section(debug, ".symtab") ? debug : image);
	sp_symbols__select(&program->symbols, &request->sampled);
	program->by_probes = request->correlation != SP_BY_LINES &&
			     (sp_probe_sections__find(&sections, image) ||
			      (debug && sp_probe_sections__find(&sections, debug)));

	if (request->correct_metadata)
		sp_aliases__init(&aliases, &program->symbols);
	err = load_dwarf(program, request, &aliases);
	if (!err && program->by_probes)
		err = sp_probes__read(&program->probes, &sections, &program->symbols,
				      &program->names);
	if (!err)
		find_functions(program, request, &aliases);
	sp_aliases__exit(&aliases);
	return err;
}

void sp_program__exit(struct sp_program *program)
{
	sp_folds__exit(&program->folds);
	sp_vec__free(&program->functions);
	sp_probes__exit(&program->probes);
	sp_dwarf__exit(&program->dwarf);
	sp_symbols__exit(&program->symbols);
	sp_string_pool__exit(&program->names);
}

struct sp_line_location sp_program__get_line_location(const struct sp_program *program, u32 scope,
						      const struct sp_source_location *source,
						      u32 callee)
{
	bool flow_sensitive = program->symbols.flow_sensitive;
	struct sp_line_location location = sp_scope__get_line_location(
		&program->dwarf.scopes.v[scope], source, !flow_sensitive);

	if (flow_sensitive)
		location.discriminator &= FS_BASE_MASK;
	location.callee = callee;
	return location;
}
