// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/gcc-scopes.h"

#include "util/sprofgen/gen/gcc-names.h"

/* Older releases write discriminators, but look up only lines. */
#define FIRST_RELEASE_WITH_DISCRIMINATORS 13
#define FIRST_RELEASE_WITH_HIERARCHY 16

/* The fields of a hierarchical discriminator, from bit 0; see DISCR_BASE_BITS in GCC's input.h. */
#define BASE_BITS 8
#define MULTIPLICITY_BITS 7
#define COPY_ID_BITS 11

/* A profile has 16 bits for a discriminator. No statement has the largest value. */
#define MAX_DISCRIMINATOR 0xffff

struct discriminator {
	u32 base, multiplicity, copy_id;
};

static struct discriminator decode_discriminator(const struct sp_gcc_scopes *gcc, u32 bits)
{
	struct discriminator decoded = { .base = bits & MAX_DISCRIMINATOR };

	if (gcc->release >= FIRST_RELEASE_WITH_HIERARCHY) {
		decoded.base = bits % (1 << BASE_BITS);
		decoded.multiplicity = (bits >> BASE_BITS) % (1 << MULTIPLICITY_BITS);
		decoded.copy_id = (bits >> (BASE_BITS + MULTIPLICITY_BITS)) % (1 << COPY_ID_BITS);
	}
	if (gcc->release < FIRST_RELEASE_WITH_DISCRIMINATORS || gcc->version == 1)
		decoded.base = 0;
	return decoded;
}

/* Reduce the discriminator of @source, a location in @scope, to the one that GCC looks up. */
static void rewrite_location(const struct sp_gcc_scopes *gcc, u32 scope,
			     struct sp_source_location *source)
{
	if (gcc->unlocated_scopes[scope] && gcc->version >= 3)
		source->discriminator = MAX_DISCRIMINATOR;
	else
		source->discriminator = decode_discriminator(gcc, source->discriminator).base;
}

static bool is_part(const struct sp_program *program, u32 pc)
{
	const struct sp_symbol *symbol = sp_symbols__find(&program->symbols, pc);

	return symbol && strstr(symbol->name, ".part.");
}

/*
 * Give each function entry the name of its scope, unless it is a part that GCC split off. Return,
 * by name, whether a function has such a part. The caller frees the array.
 */
static bool *rename_entries(struct sp_program *program)
{
	bool *is_split = sp_new_array(is_split, sp_string_pool__id_limit(&program->names));

	sp_vec__for_each(range, &program->dwarf.ranges) {
		struct sp_function *function =
			sp_functions__find(&program->functions, range->start);
		u32 name = program->dwarf.scopes.v[range->scope].name;
		bool part = is_part(program, range->start);

		is_split[name] |= part;
		if (function && function->callee)
			function->callee = part ? 0 : name;
	}
	return is_split;
}

/* Return the pc of a call of a part in @line, or SP_PC_NONE. */
static u32 find_call_of_part(const struct sp_program *program, const struct sp_line_range *line)
{
	struct sp_insn_cache *insns = program->insn_cache;

	for (u32 pc = line->start; pc < line->end; pc = sp_insn_cache__get_next_pc(insns, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(insns, pc);

		if ((kind == SP_INSN_CALL || kind == SP_INSN_JUMP) &&
		    is_part(program, sp_insn_cache__get_target(insns, pc)) && !is_part(program, pc))
			return pc;
	}
	return SP_PC_NONE;
}

/* The call of a part has the part's first line, which would otherwise be counted twice. */
static void drop_calls_of_parts(struct sp_program *program, const bool *is_split)
{
	struct sp_dwarf *dwarf = &program->dwarf;
	size_t nr_kept = 0;

	sp_vec__for_each(line, &dwarf->line_ranges) {
		if (!is_split[dwarf->scopes.v[line->scope].name] ||
		    !find_call_of_part(program, line))
			dwarf->line_ranges.v[nr_kept++] = *line;
	}
	dwarf->line_ranges.nr = nr_kept;
}

static bool is_same_function(const struct sp_dwarf *dwarf, u32 a, u32 b)
{
	return dwarf->scopes.v[a].name == dwarf->scopes.v[b].name &&
	       dwarf->origins.v[a].id == dwarf->origins.v[b].id;
}

static bool is_inlined_in_itself(const struct sp_dwarf *dwarf, u32 id)
{
	u32 parent = dwarf->scopes.v[id].parent;

	while (parent && !is_same_function(dwarf, id, parent))
		parent = dwarf->scopes.v[parent].parent;
	return parent;
}

/*
 * Several units can describe the one copy of an inline function that the linker kept. Keep only the
 * statements of the unit whose line ranges were kept. Before GCC 16, a discriminator does not
 * identify one basic block, so statements are not used. Nor are those of a split function:
 * splitting duplicates the first markers of the part, and loses others. Nor are those of a function
 * that is inlined in itself, whose markers do not tell its nested instances apart.
 */
static void select_statements(struct sp_gcc_scopes *gcc, const bool *is_split)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	bool *is_nested = sp_new_array(is_nested, sp_string_pool__id_limit(&gcc->program->names));
	size_t nr_kept = 0;

	for (u32 id = 1; id < dwarf->scopes.nr; id++)
		is_nested[dwarf->scopes.v[id].name] |= is_inlined_in_itself(dwarf, id);
	sp_vec__for_each(statement, &dwarf->statements) {
		const struct sp_dwarf_range *range =
			sp_vec__find_le(&dwarf->ranges, start, statement->pc);
		u32 root = statement->scope;

		if (!gcc->keep_all_statements &&
		    (is_split[dwarf->scopes.v[root].name] || is_nested[dwarf->scopes.v[root].name]))
			continue;
		while (dwarf->scopes.v[root].parent)
			root = dwarf->scopes.v[root].parent;
		if (gcc->release >= FIRST_RELEASE_WITH_HIERARCHY && gcc->version >= 3 && range &&
		    statement->pc < range->end && range->scope == root)
			dwarf->statements.v[nr_kept++] = *statement;
	}
	free(is_nested);
	dwarf->statements.nr = nr_kept;
	sp_vec__sort_by(&dwarf->statements, pc);
}

/*
 * Before GCC annotates counts, it repeats the inlining that the profile shows. It looks up any
 * other call under the callee's own name. It cannot repeat recursive inlining, inlining across
 * units, or the inlining of a split function, of which only one part was inlined.
 */
static bool needs_outlining(const struct sp_dwarf *dwarf, u32 id, const bool *is_split)
{
	const struct sp_abstract_origin *origin = &dwarf->origins.v[id];
	u32 parent = dwarf->scopes.v[id].parent;

	if (is_split[dwarf->scopes.v[id].name] ||
	    (origin->in_main_file && origin->file != dwarf->origins.v[parent].file &&
	     origin->unit != dwarf->origins.v[parent].unit))
		return true;
	return is_inlined_in_itself(dwarf, id);
}

/*
 * With -g1, an artificial function has a known declaration line only if it has an out-of-line copy,
 * or if it is the body of a coroutine, which its ramp function calls at that line. For any other,
 * the lowest line of its code is a guess. Its counts are written where they match no statement.
 */
static void find_first_lines(struct sp_gcc_scopes *gcc)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_map lines = {};

	gcc->unlocated_scopes = sp_new_array(gcc->unlocated_scopes, dwarf->scopes.nr);
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		if (dwarf->origins.v[id].line)
			*sp_map__findnew(&lines, dwarf->origins.v[id].id + 1ULL) =
				dwarf->origins.v[id].line;
	}
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		const struct sp_abstract_origin *origin = &dwarf->origins.v[id];
		struct sp_scope *scope = &dwarf->scopes.v[id];

		if (!scope->first_line)
			scope->first_line = origin->line ?: sp_map__get(&lines, origin->id + 1ULL);
		if (!scope->first_line && scope->parent &&
		    scope->call.line == dwarf->scopes.v[scope->parent].first_line)
			scope->first_line = scope->call.line;
		gcc->unlocated_scopes[id] = !scope->first_line;
	}
	sp_vec__for_each(range, &dwarf->line_ranges) {
		u32 *first = &dwarf->scopes.v[range->scope].first_line, line = range->source.line;

		if (gcc->unlocated_scopes[range->scope] && line && (!*first || line < *first))
			*first = line;
	}
	sp_map__exit(&lines);
}

/* The entry of an inlined instance also is a statement at the location of its call. */
static void rewrite_statements(struct sp_gcc_scopes *gcc, const u32 *merged_scopes,
			       const u32 *callers)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_statements rewritten = {};

	sp_vec__for_each(statement, &dwarf->statements) {
		const struct sp_abstract_origin *origin = &dwarf->origins.v[statement->scope];
		u32 scope = statement->scope;

		if (callers[scope] && statement->source.line == origin->line &&
		    statement->column == origin->column) {
			if (merged_scopes[scope] != scope)
				continue;
			sp_vec__push(&rewritten, {
							 .pc = statement->pc,
							 .scope = callers[scope],
							 .source = dwarf->scopes.v[scope].call,
						 });
		}
		statement->scope = merged_scopes[scope];
		rewrite_location(gcc, statement->scope, &statement->source);
		sp_vec__push(&rewritten, *statement);
	}
	sp_vec__free(&dwarf->statements);
	dwarf->statements = rewritten;
}

/* Each clone, each outlined instance and each copy ID within them is a separate copy. */
static void rewrite_line_ranges(struct sp_gcc_scopes *gcc, const u32 *merged_scopes,
				const u32 *root_scopes)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_map ids = {};

	gcc->copies = sp_new_array(gcc->copies, dwarf->line_ranges.nr);
	sp_vec__for_each(line, &dwarf->line_ranges) {
		struct discriminator decoded =
			decode_discriminator(gcc, line->source.discriminator);
		u64 *id;

		line->scope = merged_scopes[line->scope];
		rewrite_location(gcc, line->scope, &line->source);
		id = sp_map__findnew(&ids,
				     sp_pack_u32_pair(root_scopes[line->scope], decoded.copy_id));
		*id = *id ?: ids.nr;
		gcc->copies[line - dwarf->line_ranges.v] = (struct sp_gcc_copy){
			.id = *id,
			.multiplicity = decoded.multiplicity ?: 1,
			.is_loop_copy = decoded.copy_id || decoded.multiplicity > 1,
		};
	}
	sp_map__exit(&ids);
}

static void rewrite_scopes(struct sp_gcc_scopes *gcc, const bool *is_split)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	u32 *merged_scopes = sp_new_array(merged_scopes, dwarf->scopes.nr);
	u32 *root_scopes = sp_new_array(root_scopes, dwarf->scopes.nr);
	u32 *callers = sp_new_array(callers, dwarf->scopes.nr);

	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		struct sp_scope *scope = &dwarf->scopes.v[id];
		u32 parent = merged_scopes[scope->parent];

		merged_scopes[id] = id;
		callers[id] = parent;
		scope->parent = parent;
		rewrite_location(gcc, parent, &scope->call);
		/* A part that was split off and then inlined again looks like a recursive call. */
		if (parent && dwarf->origins.v[id].called_at_declaration &&
		    is_same_function(dwarf, id, parent)) {
			merged_scopes[id] = parent;
		} else if (parent && needs_outlining(dwarf, id, is_split)) {
			sp_vec__push(&gcc->outlined, { .scope = id, .caller = parent });
			scope->parent = 0;
		}
		root_scopes[id] = scope->parent ? root_scopes[parent] : id;
	}
	rewrite_line_ranges(gcc, merged_scopes, root_scopes);
	rewrite_statements(gcc, merged_scopes, callers);
	free(merged_scopes);
	free(root_scopes);
	free(callers);
}

/*
 * GCC 15 and older inline a call because of the profile only if the profile has the name of its
 * symbol. They inline any other instance if it is small, and otherwise look it up as a function.
 */
static void select_emitted_names(struct sp_gcc_scopes *gcc)
{
	const struct sp_string_pool *names = &gcc->program->names;
	const struct sp_dwarf *dwarf = &gcc->program->dwarf;
	u32 *first_scopes = sp_new_array(first_scopes, sp_string_pool__id_limit(names));

	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		const struct sp_abstract_origin *origin = &dwarf->origins.v[id];
		u32 name = dwarf->scopes.v[id].name;

		if (!first_scopes[name]) {
			first_scopes[name] = id;
			gcc->emit_outlined[name] = !sp_gcc_name__is_symbol(
				sp_string_pool__get(names, name), origin->is_cxx);
		}
		/* Exclude a name that has an out-of-line copy, or is shared, like operator(). */
		if (!dwarf->scopes.v[id].parent ||
		    origin->line != dwarf->origins.v[first_scopes[name]].line)
			gcc->emit_outlined[name] = false;
	}
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		const struct sp_scope *scope = &dwarf->scopes.v[id];

		if (gcc->emit_outlined[scope->name])
			sp_vec__push(&gcc->outlined, { .scope = id, .caller = scope->parent });
	}
	free(first_scopes);
}

void sp_gcc_scopes__rewrite_program(struct sp_gcc_scopes *gcc, struct sp_program *program)
{
	bool *is_split;

	gcc->program = program;
	sp_gcc_scopes__name_scopes(gcc);
	is_split = rename_entries(program);
	select_statements(gcc, is_split);
	drop_calls_of_parts(program, is_split);
	find_first_lines(gcc);
	rewrite_scopes(gcc, is_split);
	free(is_split);
	gcc->emit_outlined = sp_calloc(sp_string_pool__id_limit(&program->names), sizeof(bool));
	if (gcc->version < 3)
		select_emitted_names(gcc);
}

void sp_gcc_scopes__exit(struct sp_gcc_scopes *gcc)
{
	free(gcc->copies);
	free(gcc->emit_outlined);
	free(gcc->unlocated_scopes);
	sp_vec__free(&gcc->outlined);
	sp_map__exit(&gcc->files);
}

bool sp_gcc_scopes__is_call(const struct sp_gcc_scopes *gcc, const struct sp_branch_range *range)
{
	const struct sp_functions *functions = &gcc->program->functions;

	return (range->flags & SP_BRANCH_CALL) || sp_functions__find(functions, range->from) !=
							  sp_functions__find(functions, range->to);
}

/*
 * GCC would apply the target of a direct call to an indirect call on the same line. GCC 11 crashes
 * on any target.
 */
bool sp_gcc_scopes__has_target(const struct sp_gcc_scopes *gcc, const struct sp_branch_range *range)
{
	enum sp_insn_kind kind = sp_insn_cache__get_kind(gcc->program->insn_cache, range->from);

	return gcc->version > 1 && !sp_insn_kind__is_direct(kind);
}
