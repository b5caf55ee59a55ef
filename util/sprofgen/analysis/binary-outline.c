// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/binary-outline.h"

#include "util/sprofgen/binary/suffixes.h"
#include "util/sprofgen/program/discriminator.h"

/* A fact is stored as the location { .line = first, .discriminator = kind, .callee = second }. */
enum fact_kind {
	FACT_LINE, /* a line offset, and 0 */
	FACT_CALL, /* a line offset or SP_ANY_LINE, and a callee or 0 */
	FACT_CHECKSUM, /* the two halves of a checksum */
};

static void add_fact(struct sp_binary_outline *outline, u32 function, enum fact_kind kind,
		     u32 first, u32 second)
{
	struct sp_profile *functions = &outline->functions;
	u32 root = sp_profile__findnew_root(functions, function);

	sp_profile__findnew_record(functions, root,
				   sp_profile__findnew_location(functions, first, kind, second));
}

static bool has_fact(struct sp_binary_outline *outline, u32 function, enum fact_kind kind,
		     u32 first, u32 second)
{
	struct sp_profile *functions = &outline->functions;

	return sp_binary_outline__has_function(outline, function) &&
	       sp_node__find_record(sp_profile__get_node(functions, functions->roots.v[function]),
				    sp_profile__findnew_location(functions, first, kind, second));
}

size_t sp_binary_outline__get_canonical_len(const struct sp_binary_outline *outline,
					    const char *name)
{
	return outline->for_gcc ? sp_name__source_len(name) : sp_name__callee_len(name);
}

u32 sp_binary_outline__get_canonical_name(struct sp_binary_outline *outline, u32 name)
{
	struct sp_string_pool *names = &outline->program->names;
	u32 *canonical = sp_vec__get_or_grow(&outline->canonical_names, name);
	const char *text = sp_string_pool__get(names, name);

	if (name && !*canonical)
		*canonical = sp_string_pool__intern_bytes(
			names, text, sp_binary_outline__get_canonical_len(outline, text));
	return *canonical;
}

/* Returns the canonical name of the function. */
static u32 add_function(struct sp_binary_outline *outline, u32 name, bool has_body)
{
	u32 function = sp_binary_outline__get_canonical_name(outline, name);

	sp_profile__findnew_root(&outline->functions, function);
	if (has_body)
		*sp_vec__get_or_grow(&outline->has_body, function) = true;
	return function;
}

static void add_call(struct sp_binary_outline *outline, u32 function, u32 line, u32 callee)
{
	add_fact(outline, function, FACT_LINE, line, 0);
	add_fact(outline, function, FACT_CALL, line, 0);
	add_fact(outline, function, FACT_CALL, line, callee);
	add_fact(outline, function, FACT_CALL, SP_ANY_LINE, callee);
}

/* Returns the callee of the call or tail call at @pc, or 0 if it is another instruction. */
static u32 find_callee(struct sp_binary_outline *outline, u32 pc)
{
	const struct sp_program *program = outline->program;
	enum sp_insn_kind kind = sp_insn_cache__get_kind(program->insn_cache, pc);
	u32 target, callee;

	if (kind == SP_INSN_PLAIN || kind == SP_INSN_RETURN)
		return 0;
	if (!sp_insn_kind__is_direct(kind))
		return SP_UNKNOWN_CALLEE;
	target = sp_insn_cache__get_target(program->insn_cache, pc);
	callee = sp_functions__find_callee(&program->functions, target);
	if (callee)
		return sp_binary_outline__get_canonical_name(outline, callee);
	return sp_insn_kind__is_call(kind) || !sp_functions__find(&program->functions, target) ?
		       SP_UNKNOWN_CALLEE :
		       0;
}

static u32 get_line_offset(const struct sp_scope *scope, const struct sp_source_location *source)
{
	return sp_scope__get_line_location(scope, source, /*packed=*/false).line;
}

void sp_binary_outline__add_inlined_call(struct sp_binary_outline *outline, u32 caller, u32 callee)
{
	const struct sp_scope *scopes = outline->program->dwarf.scopes.v;
	u32 function = add_function(outline, scopes[caller].name, false);

	add_call(outline, function, get_line_offset(&scopes[caller], &scopes[callee].call),
		 add_function(outline, scopes[callee].name, false));
}

static void add_lines(struct sp_binary_outline *outline)
{
	const struct sp_dwarf *dwarf = &outline->program->dwarf;
	struct sp_insn_cache *insn_cache = outline->program->insn_cache;

	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		const struct sp_scope *scope = &dwarf->scopes.v[id];

		if (scope->parent)
			sp_binary_outline__add_inlined_call(outline, scope->parent, id);
		else
			add_function(outline, scope->name, true);
	}
	/* A profile for GCC also has counts for statements without instructions. */
	sp_vec__for_each(statement, &dwarf->statements) {
		const struct sp_scope *scope = &dwarf->scopes.v[statement->scope];

		if (statement->scope)
			add_fact(outline,
				 sp_binary_outline__get_canonical_name(outline, scope->name),
				 FACT_LINE, get_line_offset(scope, &statement->source), 0);
	}
	sp_vec__for_each(range, &dwarf->line_ranges) {
		const struct sp_scope *scope = &dwarf->scopes.v[range->scope];
		u32 function = sp_binary_outline__get_canonical_name(outline, scope->name);
		u32 line = get_line_offset(scope, &range->source);

		add_fact(outline, function, FACT_LINE, line, 0);
		for (u32 pc = range->start; pc < range->end;
		     pc = sp_insn_cache__get_next_pc(insn_cache, pc)) {
			u32 callee = find_callee(outline, pc);

			if (callee)
				add_call(outline, function, line, callee);
		}
	}
}

static void add_probes(struct sp_binary_outline *outline)
{
	const struct sp_probes *probes = &outline->program->probes;

	for (u32 id = 1; id < probes->nodes.nr; id++) {
		const struct sp_probe_node *node = &probes->nodes.v[id];
		u32 function = add_function(outline, node->name, node->is_own_function);

		add_fact(outline, function, FACT_CHECKSUM, sp_u32_pair__first(node->checksum),
			 sp_u32_pair__second(node->checksum));
		if (node->parent)
			add_call(outline,
				 add_function(outline, probes->nodes.v[node->parent].name, false),
				 node->callsite_index, function);
	}
	sp_vec__for_each(probe, &probes->by_pc) {
		u32 callee = probe->is_call && probe->pc >= SP_PC_FIRST ?
				     find_callee(outline, probe->pc) :
				     0;

		if (callee)
			add_call(outline,
				 add_function(outline, probes->nodes.v[probe->node].name, false),
				 probe->index, callee);
	}
}

void sp_binary_outline__init(struct sp_binary_outline *outline, struct sp_program *program,
			     bool for_gcc)
{
	*outline = (struct sp_binary_outline){ .program = program, .for_gcc = for_gcc };
	sp_profile__init(&outline->functions, &program->names);
	if (program->by_probes)
		add_probes(outline);
	else
		add_lines(outline);
	/*
	 * A function without debug info or probes, such as one in assembly, can be a call target.
	 */
	sp_vec__for_each(function, &program->functions) {
		if (function->callee)
			add_function(outline, function->callee, true);
	}
}

void sp_binary_outline__exit(struct sp_binary_outline *outline)
{
	sp_profile__exit(&outline->functions);
	sp_vec__free(&outline->canonical_names);
	sp_vec__free(&outline->has_body);
}

bool sp_binary_outline__has_checksum(struct sp_binary_outline *outline, u32 function, u64 checksum)
{
	return has_fact(outline, function, FACT_CHECKSUM, sp_u32_pair__first(checksum),
			sp_u32_pair__second(checksum));
}

bool sp_binary_outline__has_line(struct sp_binary_outline *outline, u32 function, u32 line)
{
	return has_fact(outline, function, FACT_LINE, line, 0);
}

bool sp_binary_outline__has_call(struct sp_binary_outline *outline, u32 function, u32 line,
				 u32 callee)
{
	return has_fact(outline, function, FACT_CALL, line, callee);
}

u32 sp_binary_outline__next_callee(const struct sp_binary_outline *outline, u32 function, u32 line,
				   u32 *position)
{
	const struct sp_profile *functions = &outline->functions;
	const struct sp_node *root = sp_profile__get_node(functions, functions->roots.v[function]);

	while (*position < root->nr) {
		const struct sp_line_location *fact =
			&functions->locations.v[root->records[(*position)++].location];

		if (fact->discriminator == FACT_CALL && fact->line == line && fact->callee &&
		    fact->callee != SP_UNKNOWN_CALLEE)
			return fact->callee;
	}
	return 0;
}
