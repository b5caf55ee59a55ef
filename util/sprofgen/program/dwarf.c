// SPDX-License-Identifier: GPL-2.0
/* Selects the units to read, reads them in parallel, and joins them in file order. */
#include "util/sprofgen/program/dwarf.h"

#include <dwarf.h>
#include <elfutils/version.h>
#include <errno.h>
#include <unistd.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/program/dwarf-aliases.h"
#include "util/sprofgen/program/dwarf-split.h"
#include "util/sprofgen/program/dwarf-statements.h"
#include "util/sprofgen/program/dwarf-unit.h"
#include "util/sprofgen/program/pseudo-probes.h"

struct reader {
	struct sp_dwarf *dwarf;
	const struct sp_dwarf_request *request;
	struct sp_string_pool *names;
	struct sp_dwarf_file file, shared;
	struct sp_split_objects split_objects;
	bool has_split_objects;
	struct sp_line_sections sections;
	DECLARE_VEC(struct sp_unit) units;
	DECLARE_VEC(u32) file_names, function_names;  /* of the unit being joined */
	DECLARE_VEC(u32) depths;	 /* of that unit, by scope */
};

static int add_handle(struct reader *reader)
{
	size_t next = reader->file.handles.nr;
	int err = sp_dwarf_file__add_handle(&reader->file);

	if (err || !reader->shared.elf)
		return err;
	err = sp_dwarf_file__add_handle(&reader->shared);
	if (!err)
		dwarf_setalt(reader->file.handles.v[next], reader->shared.handles.v[next]);
	return err;
}

static int report_corrupt(const struct reader *reader, const char *part)
{
	return sp_error(-EINVAL, "%s: %s is corrupt", reader->request->path, part);
}

static int select_units(struct reader *reader)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	int ret;
	u8 type;

	while (!(ret = dwarf_get_units(reader->file.handles.v[0], cu, &cu, NULL, &type, &die,
				       NULL))) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (!reader->request->list_all && !sp_die__is_selected(&die, reader->request) &&
		    !sp_die__can_have_alias(die, reader->request))
			continue;
		sp_vec__push(&reader->units, { .offset = dwarf_dieoffset(&die) });
		if (type == DW_UT_skeleton && sp_die__names_split_object(&die))
			reader->has_split_objects = true;
	}
	return ret < 0 ? report_corrupt(reader, "its list of DWARF units") : 0;
}

static void run_read_task(void *arg, size_t task, unsigned int worker)
{
	struct reader *reader = arg;
	struct sp_unit *unit = &reader->units.v[task / 2];
	Dwarf *dbg = reader->file.handles.v[worker];
	Dwarf_Die die;

	if (task % 2) {
		if (dwarf_offdie(dbg, unit->offset, &die))
			sp_split_objects__load(&reader->split_objects, &die, worker);
		sp_unit__read_scopes(unit, dbg, reader->request);
	} else if (reader->request->lines) {
		unit->lines.keep_statements = reader->request->origins;
		sp_unit__read_lines(unit, dbg, &reader->sections, reader->request);
	}
}

static struct sp_source_location join_source(struct reader *reader, const struct sp_unit *unit,
					     struct sp_source_location source)
{
	u32 *name;

	if (source.file >= unit->lines.files.nr) {
		source.file = 0;
		return source;
	}
	name = sp_vec__get_or_grow(&reader->file_names, source.file);
	if (!*name) {
		const struct sp_line_file *file = &unit->lines.files.v[source.file];
		char *path = sp_asprintf(*file->directory ? "%s/%s" : "%s%s", file->directory,
					 file->name);

		*name = sp_string_pool__intern(reader->names, path);
		free(path);
	}
	source.file = *name;
	return source;
}

static void join_scopes(struct reader *reader, struct sp_unit *unit, u32 scope_offset)
{
	for (size_t i = 1; i < unit->scopes.nr; i++) {
		struct sp_scope scope = unit->scopes.v[i];
		u32 *name = sp_vec__get_or_grow(&reader->function_names, scope.name);
		u32 depth = *sp_vec__get_or_grow(&reader->depths, scope.parent) + 1;
		const char *text = unit->names.v[scope.name];

		*sp_vec__get_or_grow(&reader->depths, i) = depth;
		unit->too_deep |= depth > SP_MAX_INLINE_DEPTH;
		if (!*name)
			*name = sp_string_pool__intern(reader->names, text);
		scope.name = *name;
		scope.parent += scope.parent ? scope_offset : 0;
		scope.call = join_source(reader, unit, scope.call);
		sp_vec__push(&reader->dwarf->scopes, scope);
	}
}

static void join_origins(struct reader *reader, const struct sp_unit *unit, u32 scope_offset)
{
	u32 producer = unit->producer ? sp_string_pool__intern(reader->names, unit->producer) : 0;

	sp_vec__for_each(entry, &unit->origins.entries) {
		entry->origin.file =
			entry->file ? sp_string_pool__intern(reader->names, entry->file) : 0;
		entry->origin.producer = producer;
		*sp_vec__get_or_grow(&reader->dwarf->origins, ++scope_offset) = entry->origin;
	}
}

static void join_statements(struct reader *reader, const struct sp_unit *unit, u32 scope_offset)
{
	sp_vec__for_each(statement, &unit->lines.statements) {
		if (!statement->scope)
			continue;
		statement->scope += scope_offset;
		statement->source = join_source(reader, unit, statement->source);
		sp_vec__push(&reader->dwarf->statements, *statement);
	}
}

/* Splits the ranges of the scopes wherever the source location changes. */
static void join_line_ranges(struct reader *reader, const struct sp_unit *unit, u32 scope_offset)
{
	const struct sp_line_row *rows = unit->lines.rows.v;
	size_t row = 0, nr = unit->lines.rows.nr;
	struct sp_source_location source = {};

	sp_vec__for_each(range, &unit->scope_ranges) {
		for (u32 pc = range->start, end; pc < range->end; pc = end) {
			for (; row < nr && rows[row].pc <= pc; row++)
				source = rows[row].source;
			while (row < nr && rows[row].pc < range->end &&
			       !memcmp(&rows[row].source, &source, sizeof(source)))
				row++;
			end = row < nr ? min(rows[row].pc, range->end) : range->end;
			sp_vec__push(&reader->dwarf->line_ranges, {
				.start = pc,
				.end = end,
				.scope = range->scope + scope_offset,
				.source = join_source(reader, unit, source),
			});
		}
	}
}

static void join_alias_dies(struct reader *reader, const struct sp_unit *unit)
{
	struct sp_dwarf *dwarf = reader->dwarf;

	sp_vec__for_each(die, &unit->alias_dies) {
		sp_alias_die__add_rows(die, dwarf, &unit->lines,
				       unit->alias_scopes.v[die->first_scope].call);
		die->first_scope += dwarf->alias_scopes.nr;
		sp_vec__push(&dwarf->alias_dies, *die);
	}
	sp_vec__for_each(scope, &unit->alias_scopes) {
		scope->name = sp_string_pool__intern(reader->names, unit->names.v[scope->name]);
		sp_vec__push(&dwarf->alias_scopes, *scope);
	}
}

/*
 * LLVM gives a prologue the scope line of its function. For rustc that is the declaration line; for
 * clang it is the line of the opening brace, which is at an unknown distance from the declaration.
 */
static void join_minimal_functions(struct reader *reader, struct sp_unit *unit, u32 scope_offset)
{
	struct sp_lines *lines = &unit->lines;

	if (unit->minimal_functions.nr)
		sp_pc_set__sort(&lines->prologue_ends);
	sp_vec__for_each(function, &unit->minimal_functions) {
		const struct sp_line_row *row = sp_vec__find_le(&lines->rows, pc, function->entry);

		if (row && row->pc == function->entry && strstr(unit->producer, "rustc") &&
		    !sp_pc_set__intersects(&lines->prologue_ends, row->pc, row->pc + 1))
			function->first_line = row->source.line;
		function->scope += scope_offset;
		sp_vec__push(&reader->dwarf->minimal_functions, *function);
	}
}

static int join_unit(struct reader *reader, struct sp_unit *unit)
{
	struct sp_dwarf *dwarf = reader->dwarf;
	u32 scope_offset = dwarf->scopes.nr - 1;

	reader->file_names.nr = 0;
	reader->function_names.nr = 0;
	join_scopes(reader, unit, scope_offset);
	if (unit->too_deep)
		return sp_error(
			-EINVAL,
			"%s: DWARF nests deeper than the limit of %d; the file is probably corrupt",
			reader->request->path, SP_MAX_INLINE_DEPTH);
	if (unit->bad_scopes || unit->bad_lines)
		return report_corrupt(reader,
				      unit->bad_lines ? "a DWARF line table" : "a DWARF unit");
	if (reader->request->origins)
		sp_unit__resolve_statements(unit);
	join_origins(reader, unit, scope_offset);
	join_statements(reader, unit, scope_offset);
	join_line_ranges(reader, unit, scope_offset);
	join_alias_dies(reader, unit);
	join_minimal_functions(reader, unit, scope_offset);
	sp_vec__for_each(range, &unit->ranges) {
		range->scope += scope_offset;
		range->unit = unit - reader->units.v + 1;
		sp_vec__push(&dwarf->ranges, *range);
	}
	sp_vec__for_each(name, &unit->symbol_list)
		sp_vec__push(&dwarf->symbol_list, sp_string_pool__intern(reader->names, *name));
	if (unit->producer)
		sp_vec__push(&dwarf->producers,
			     sp_string_pool__intern(reader->names, unit->producer));
	dwarf->has_cross_unit_inlining |= unit->has_cross_unit_inlining;
	if (unit->missing)
		dwarf->nr_missing_units++;
	return 0;
}

/* Several units can describe the one copy of an inline function that the linker kept. */
#define sort_and_keep_first(vec)                                                \
	do {                                                                    \
		size_t __kept = 0;                                              \
										\
		sp_vec__sort_by(vec, start);                                    \
		sp_vec__for_each(__it, vec) {                                   \
			if (!__kept || __it->start >= (vec)->v[__kept - 1].end) \
				(vec)->v[__kept++] = *__it;                     \
		}                                                               \
		(vec)->nr = __kept;                                             \
	} while (0)

static int check_package(const struct reader *reader)
{
	char *package = sp_asprintf("%s.dwp", reader->request->path);
	int err = 0;

	if (reader->dwarf->nr_missing_units && !_ELFUTILS_PREREQ(0, 191) && !access(package, F_OK))
		err = sp_error(
			-ENOTSUP,
			"%s: reading a DWARF package requires libdw 0.191 or later. Build perf with that, or keep the .dwo files",
			package);
	free(package);
	return err;
}

static int open_supplementary_file(struct reader *reader)
{
	const char *path = reader->request->shared_path;
	int err = sp_dwarf_file__open(&reader->shared, path, /*lines=*/false);

	/* libdw 0.188 resolves DW_FORM_ref_sup4 in the file that contains the reference. */
	if (!err && sp_dwarf_file__get_section(&reader->shared, "debug_sup").data &&
	    sp_dwarf_file__get_section(&reader->shared, "debug_info").data)
		return sp_error(
			-ENOTSUP,
			"%s: DIEs in a DWARF 5 supplementary file are not supported. Run dwz without --dwarf-5",
			path);
	return err;
}

static int read_units(struct reader *reader)
{
	const struct sp_dwarf_request *request = reader->request;
	int err = sp_dwarf_file__open(&reader->file, request->path, request->lines);

	if (!err && request->shared_path)
		err = open_supplementary_file(reader);
	if (!err)
		err = add_handle(reader);
	if (!err)
		err = select_units(reader);
	while (!err && reader->file.handles.nr < min_t(size_t, request->jobs, 2 * reader->units.nr))
		err = add_handle(reader);
	if (err)
		return err;

	if (reader->has_split_objects)
		sp_split_objects__init(&reader->split_objects, &reader->file);
	reader->sections = (struct sp_line_sections){
		.line = sp_dwarf_file__get_section(&reader->file, "debug_line"),
		.line_str = sp_dwarf_file__get_section(&reader->file, "debug_line_str"),
		.str = sp_dwarf_file__get_section(&reader->file, "debug_str"),
	};
	sp_worker_pool__run(reader->file.handles.nr, 2 * reader->units.nr, run_read_task, reader);
	sp_vec__for_each(unit, &reader->units) {
		if (!err)
			err = join_unit(reader, unit);
		sp_unit__exit(unit);
	}
	sort_and_keep_first(&reader->dwarf->line_ranges);
	sort_and_keep_first(&reader->dwarf->ranges);
	if (err)
		return err;
	return check_package(reader);
}

int sp_dwarf__read(struct sp_dwarf *dwarf, const struct sp_dwarf_request *request,
		   struct sp_string_pool *names)
{
	struct reader reader = { .dwarf = dwarf, .request = request, .names = names };
	int err;

	memset(dwarf, 0, sizeof(*dwarf));
	sp_vec__get_or_grow(&dwarf->scopes, 0);
	err = read_units(&reader);

	sp_dwarf_file__close(&reader.file);
	sp_dwarf_file__close(&reader.shared);
	sp_split_objects__exit(&reader.split_objects);
	sp_vec__free(&reader.units);
	sp_vec__free(&reader.file_names);
	sp_vec__free(&reader.function_names);
	sp_vec__free(&reader.depths);
	return err;
}

void sp_dwarf__exit(struct sp_dwarf *dwarf)
{
	sp_vec__free(&dwarf->scopes);
	sp_vec__free(&dwarf->origins);
	sp_vec__free(&dwarf->statements);
	sp_vec__free(&dwarf->line_ranges);
	sp_vec__free(&dwarf->ranges);
	sp_vec__free(&dwarf->symbol_list);
	sp_vec__free(&dwarf->producers);
	sp_vec__free(&dwarf->alias_dies);
	sp_vec__free(&dwarf->alias_scopes);
	sp_vec__free(&dwarf->alias_rows);
	sp_vec__free(&dwarf->minimal_functions);
}
