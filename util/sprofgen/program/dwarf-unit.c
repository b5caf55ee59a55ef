// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-unit.h"

#include <dwarf.h>

#include "util/sprofgen/program/dwarf-aliases.h"
#include "util/sprofgen/program/pseudo-probes.h"

/* Lexical blocks and namespaces nest too. */
#define MAX_DIE_DEPTH (4 * SP_MAX_INLINE_DEPTH)
/* This bit marks the index of a scope in the last of sp_unit.alias_dies. */
#define ALIAS_SCOPE (1U << 31)

struct walk {
	struct sp_unit *unit;
	const struct sp_dwarf_request *request;
	DECLARE_VEC(struct sp_scope_range) nested_ranges;  /* parents first */
	struct sp_map origins;   /* DIE address to the pair (first line, 1 + name index) */
	struct sp_map entries;   /* pcs at which a function was added */
	bool in_alias; /* this is the extra pass of add_alias_die() over a function */
};

struct range_iter {
	Dwarf_Die *die;
	const struct sp_image *image;
	ptrdiff_t offset;
	Dwarf_Addr base;
	u32 start, end;
};

static bool next_range(struct range_iter *ranges)
{
	Dwarf_Addr start, end;

	while ((ranges->offset = dwarf_ranges(ranges->die, ranges->offset, &ranges->base, &start,
					      &end)) > 0) {
		ranges->start = sp_image__address_to_pc(ranges->image, start);
		ranges->end = ranges->start + (end - start);
		/* Linkers relocate discarded code to the address 0 or 1. */
		if (start > 1 && start < end && ranges->start != SP_PC_OUTSIDE &&
		    end - start <= ranges->image->pc_limit - ranges->start)
			return true;
	}
	return false;
}

bool sp_die__is_selected(Dwarf_Die *die, const struct sp_dwarf_request *request)
{
	struct range_iter ranges = { .die = die, .image = request->image };

	while (next_range(&ranges)) {
		if (sp_pc_set__intersects(request->selected_pcs, ranges.start, ranges.end))
			return true;
	}
	return false;
}

static const char *get_string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attr));
}

static const char *get_function_name(Dwarf_Die *die)
{
	const char *name = get_string_attribute(die, DW_AT_linkage_name)	      ?:
				   get_string_attribute(die, DW_AT_MIPS_linkage_name) ?:
				   get_string_attribute(die, DW_AT_name);

	return name && *name ? name : NULL;
}

/*
 * Sets the name and first line of @scope from @die, and returns false if it has no name. The
 * result is cached, because a function is inlined many times and each lookup follows references.
 */
static bool set_scope_name(struct walk *walk, Dwarf_Die *die, struct sp_scope *scope)
{
	u64 *cached = sp_map__findnew(&walk->origins, (uintptr_t)die->addr);
	Dwarf_Attribute attr;

	if (!*cached) {
		u32 line =
			sp_dwarf_attr__get_u32(dwarf_attr_integrate(die, DW_AT_decl_line, &attr));

		sp_vec__push(&walk->unit->names, get_function_name(die));
		*cached = sp_pack_u32_pair(line, walk->unit->names.nr);
	}
	scope->first_line = sp_u32_pair__first(*cached);
	scope->name = sp_u32_pair__second(*cached) - 1;
	return walk->unit->names.v[scope->name];
}

struct inlined_call {
	Dwarf_Die origin;
	struct sp_source_location call;
};

static int read_call_attribute(Dwarf_Attribute *attr, void *arg)
{
	struct inlined_call *inlined = arg;

	switch (dwarf_whatattr(attr)) {
	case DW_AT_abstract_origin:
		dwarf_formref_die(attr, &inlined->origin);
		break;
	case DW_AT_call_file:
		inlined->call.file = sp_dwarf_attr__get_u32(attr);
		break;
	case DW_AT_call_line:
		inlined->call.line = sp_dwarf_attr__get_u32(attr);
		break;
	case 0x2136: /* DW_AT_GNU_discriminator, which older dwarf.h lack */
		inlined->call.discriminator = sp_dwarf_attr__get_u32(attr);
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

static u32 add_alias_scope(struct sp_unit *unit, struct sp_scope scope)
{
	scope.parent &= ~ALIAS_SCOPE;
	sp_vec__push(&unit->alias_scopes, scope);
	return ALIAS_SCOPE | unit->alias_dies.v[unit->alias_dies.nr - 1].nr_scopes++;
}

static u32 add_scope(struct walk *walk, Dwarf_Die *die, struct sp_scope scope)
{
	struct range_iter ranges = { .die = die, .image = walk->request->image };
	struct sp_unit *unit = walk->unit;
	u32 id = unit->scopes.nr;

	sp_vec__push(&unit->scopes, scope);
	if (walk->request->origins)
		sp_abstract_origins__add(&unit->origins, die, walk->request->image);
	for (bool first = true; next_range(&ranges); first = false) {
		sp_vec__push(&walk->nested_ranges,
			     { .start = ranges.start, .end = ranges.end, .scope = id });
		if (!scope.parent)
			sp_vec__push(&unit->ranges, {
				.start = ranges.start,
				.end = ranges.end,
				.scope = id,
				.is_first = first,
			});
	}
	return id;
}

static u32 get_first_pc(const struct walk *walk, Dwarf_Die *die)
{
	struct range_iter ranges = { .die = die, .image = walk->request->image };

	return next_range(&ranges) ? ranges.start : SP_PC_OUTSIDE;
}

/* With line tables only, LLVM omits even the frame base, which an artificial function has. */
static bool is_minimal_function(const struct walk *walk, Dwarf_Die *die)
{
	return !dwarf_hasattr(die, DW_AT_frame_base) &&
	       !dwarf_hasattr_integrate(die, DW_AT_decl_line) &&
	       !dwarf_hasattr_integrate(die, DW_AT_linkage_name) &&
	       !dwarf_hasattr_integrate(die, DW_AT_MIPS_linkage_name) &&
	       strstr(walk->unit->producer ?: "", "clang");
}

static u32 add_function(struct walk *walk, Dwarf_Die *die)
{
	struct sp_scope scope = {};

	if (walk->request->list_all && get_first_pc(walk, die) != SP_PC_OUTSIDE &&
	    get_function_name(die) && !is_minimal_function(walk, die))
		sp_vec__push(&walk->unit->symbol_list, get_function_name(die));
	if (!sp_die__is_selected(die, walk->request) || !set_scope_name(walk, die, &scope))
		return 0;
	/* gold keeps the DIEs of all folded functions. The line table describes the first. */
	if (scope.first_line && (*sp_map__findnew(&walk->entries, get_first_pc(walk, die)))++)
		return 0;
	if (!scope.first_line && is_minimal_function(walk, die))
		sp_vec__push(&walk->unit->minimal_functions,
			     { .scope = walk->unit->scopes.nr, .entry = get_first_pc(walk, die) });
	return add_scope(walk, die, scope);
}

/* dwz refers to other units too, but those are partial units. */
static bool is_in_other_compile_unit(const Dwarf_Die *origin, const Dwarf_Die *die)
{
	Dwarf_Die unit;

	return origin->cu != die->cu &&
	       dwarf_cu_die(origin->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
	       dwarf_tag(&unit) == DW_TAG_compile_unit;
}

/* The code of an unnamed instance is attributed to its caller. */
static u32 add_inlined(struct walk *walk, Dwarf_Die *die, u32 parent)
{
	struct inlined_call inlined = { .origin = *die };
	struct sp_scope scope = { .parent = parent };

	dwarf_getattrs(die, read_call_attribute, &inlined, 0);
	scope.call = inlined.call;
	if (!walk->unit->has_cross_unit_inlining)
		walk->unit->has_cross_unit_inlining =
			is_in_other_compile_unit(&inlined.origin, die);
	if (!set_scope_name(walk, &inlined.origin, &scope))
		return 0;
	return parent & ALIAS_SCOPE ? add_alias_scope(walk->unit, scope) :
				      add_scope(walk, die, scope);
}

/* Returns whether functions, or instances inlined in @scope, can be children of @die. */
static bool can_contain_scopes(Dwarf_Die *die, u32 scope)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_inlined_subroutine:
		return scope;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return true;
	default:
		return false;
	}
}

static void *walk_siblings(struct walk *walk, Dwarf_Die die, u32 parent, int depth);

/* Reads the scopes of the function @die if it is one of the requested aliases. */
static void add_alias_die(struct walk *walk, Dwarf_Die *die, int depth)
{
	struct sp_unit *unit = walk->unit;
	const struct sp_symbol *symbol;
	struct sp_scope scope = {};
	Dwarf_Attribute attr;
	Dwarf_Die child;
	u32 id;

	if (!sp_die__can_have_alias(*die, walk->request) || !set_scope_name(walk, die, &scope))
		return;
	symbol = sp_aliases__find(walk->request->aliases, unit->names.v[scope.name]);
	if (!symbol)
		return;
	scope.call.file = sp_dwarf_attr__get_u32(dwarf_attr_integrate(die, DW_AT_decl_file, &attr));
	scope.call.line = scope.first_line;
	sp_vec__push(&unit->alias_dies,
		     { .start = symbol->start, .first_scope = unit->alias_scopes.nr });
	id = add_alias_scope(unit, scope);
	walk->in_alias = true;
	if (!dwarf_child(die, &child))
		walk_siblings(walk, child, id, depth + 1);
	walk->in_alias = false;
}

/*
 * Visits @die and its later siblings, and returns the address of the null entry that ends them, or
 * NULL at the end of the unit. Continuing from that address avoids dwarf_siblingof(), which parses
 * a subtree again for every level above it, because clang emits no DW_AT_sibling.
 */
static void *walk_siblings(struct walk *walk, Dwarf_Die die, u32 parent, int depth)
{
	if (depth > MAX_DIE_DEPTH) {
		walk->unit->too_deep = true;
		return NULL;
	}
	for (int tag; (tag = dwarf_tag(&die)) > 0;) {
		Dwarf_Die next = {};
		u32 scope = parent;
		int ret;

		if (tag == DW_TAG_subprogram && walk->in_alias) {
			scope = 0;
		} else if (tag == DW_TAG_subprogram) {
			add_alias_die(walk, &die, depth);
			scope = add_function(walk, &die);
		} else if (tag == DW_TAG_inlined_subroutine && parent) {
			scope = add_inlined(walk, &die, parent);
		}

		if (can_contain_scopes(&die, scope) && !dwarf_child(&die, &next)) {
			void *end = walk_siblings(walk, next, scope, depth + 1);

			if (!end)
				return NULL;
			die = (Dwarf_Die){ .addr = end + 1, .cu = die.cu };
			continue;
		}
		ret = dwarf_siblingof(&die, &next);
		walk->unit->bad_scopes |= ret < 0;
		if (ret)
			return ret < 0 ? NULL : next.addr;
		die = next;
	}
	return die.addr;
}

/* Assigns each pc to the innermost of the nested ranges that contain it. */
static void flatten_ranges(struct walk *walk)
{
	DECLARE_VEC(struct sp_scope_range) stack = {};
	u32 pc = 0;

	sp_vec__push(&walk->nested_ranges, { .start = UINT_MAX });
	sp_vec__sort_by(&walk->nested_ranges, start);
	sp_vec__for_each(range, &walk->nested_ranges) {
		while (stack.nr && pc < range->start) {
			struct sp_scope_range *inner = &stack.v[stack.nr - 1];
			u32 end = min(inner->end, range->start);

			if (pc < end)
				sp_vec__push(&walk->unit->scope_ranges,
					     { .start = pc, .end = end, .scope = inner->scope });
			pc = max(pc, end);
			if (inner->end <= pc)
				stack.nr--;
		}
		pc = range->start;
		sp_vec__push(&stack, *range);
	}
	sp_vec__free(&stack);
}

void sp_unit__read_scopes(struct sp_unit *unit, Dwarf *dbg, const struct sp_dwarf_request *request)
{
	struct walk walk = { .unit = unit, .request = request };
	Dwarf_Die die, split, child;
	u8 type;

	if (!dwarf_offdie(dbg, unit->offset, &die) ||
	    dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL)) {
		unit->bad_scopes = true;
		return;
	}
	if (type == DW_UT_skeleton) {
		unit->missing = !split.cu;
		if (split.cu)
			die = split;
	}
	unit->producer = get_string_attribute(&die, DW_AT_producer);
	sp_vec__get_or_grow(&unit->scopes, 0);
	if (!dwarf_child(&die, &child))
		walk_siblings(&walk, child, 0, 0);
	flatten_ranges(&walk);
	sp_vec__free(&walk.nested_ranges);
	sp_map__exit(&walk.origins);
	sp_map__exit(&walk.entries);
}

void sp_unit__read_lines(struct sp_unit *unit, Dwarf *dbg, const struct sp_line_sections *sections,
			 const struct sp_dwarf_request *request)
{
	Dwarf_Attribute attr;
	Dwarf_Word offset;
	Dwarf_Die die;

	if (dwarf_offdie(dbg, unit->offset, &die) && dwarf_attr(&die, DW_AT_stmt_list, &attr))
		unit->bad_lines = dwarf_formudata(&attr, &offset) ||
				  !sp_lines__read(&unit->lines, sections, offset, request);
}

void sp_unit__exit(struct sp_unit *unit)
{
	sp_vec__free(&unit->names);
	sp_vec__free(&unit->scopes);
	sp_abstract_origins__exit(&unit->origins);
	sp_vec__free(&unit->scope_ranges);
	sp_vec__free(&unit->ranges);
	sp_vec__free(&unit->symbol_list);
	sp_vec__free(&unit->alias_dies);
	sp_vec__free(&unit->alias_scopes);
	sp_vec__free(&unit->minimal_functions);
	sp_lines__exit(&unit->lines);
}
