// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/dwarf-origin.h"

#include <dwarf.h>

/* References can form a cycle in a corrupt file. */
#define MAX_REFERENCE_DEPTH 16

static u32 get_u32_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	return sp_dwarf_attr__get_u32(dwarf_attr_integrate(die, name, &attr));
}

static Dwarf_Die follow_references(Dwarf_Die die, unsigned int reference)
{
	Dwarf_Attribute attr;
	Dwarf_Die next;

	for (int depth = 0; depth < MAX_REFERENCE_DEPTH &&
			    dwarf_formref_die(dwarf_attr(&die, reference, &attr), &next);
	     depth++)
		die = next;
	return die;
}

/* Skips the subtrees of siblings, whereas dwarf_getscopes_die() visits the whole unit. */
static Dwarf_Die find_parent(Dwarf_Die *die, Dwarf_Die parent)
{
	Dwarf_Die child, next;

	while (!dwarf_child(&parent, &child)) {
		while (!dwarf_siblingof(&child, &next) && next.addr <= die->addr)
			child = next;
		if (child.addr >= die->addr)
			break;
		parent = child;
	}
	return parent;
}

static const char *get_decl_file(Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (!dwarf_attr_integrate(die, DW_AT_decl_file, &attr) ||
	    !dwarf_cu_die(attr.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, sp_dwarf_attr__get_u32(&attr), NULL, NULL);
}

static bool is_cxx(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

static struct sp_origin_entry read_origin(Dwarf_Die die)
{
	struct sp_origin_entry result = { .origin.id = dwarf_dieoffset(&die) };
	Dwarf_Die unit;

	if (!dwarf_diecu(&die, &unit, NULL, NULL))
		return result;
	/* A lambda has no declaration location, so use that of its closure type. */
	if (!get_u32_attribute(&die, DW_AT_decl_line) &&
	    dwarf_hasattr_integrate(&die, DW_AT_artificial)) {
		Dwarf_Die member = follow_references(die, DW_AT_specification);
		Dwarf_Die closure = find_parent(&member, unit);

		if (dwarf_tag(&closure) == DW_TAG_structure_type ||
		    dwarf_tag(&closure) == DW_TAG_class_type)
			die = closure;
	}
	result.file = get_decl_file(&die);
	result.origin.line = get_u32_attribute(&die, DW_AT_decl_line);
	result.origin.column = get_u32_attribute(&die, DW_AT_decl_column);
	result.origin.unit = dwarf_dieoffset(&unit);
	result.origin.is_cxx = is_cxx(dwarf_srclang(&unit));
	result.origin.in_main_file = result.file && dwarf_diename(&unit) &&
				     !strcmp(basename(result.file), basename(dwarf_diename(&unit)));
	return result;
}

static void add_ranges(struct sp_abstract_origins *origins, Dwarf_Die *die,
		       const struct sp_image *image)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t offset = 0; (offset = dwarf_ranges(die, offset, &base, &start, &end)) > 0;) {
		u32 pc = sp_image__address_to_pc(image, start);

		if (pc != SP_PC_OUTSIDE)
			sp_vec__push(&origins->ranges, {
							       .start = pc,
							       .end = pc + (end - start),
							       .scope = origins->entries.nr,
						       });
	}
}

void sp_abstract_origins__add(struct sp_abstract_origins *origins, Dwarf_Die *die,
			      const struct sp_image *image)
{
	Dwarf_Die abstract = follow_references(*die, DW_AT_abstract_origin);
	u64 *index = sp_map__findnew(&origins->index_by_die, (uintptr_t)abstract.addr);
	struct sp_origin_entry result = *index ? origins->entries.v[*index - 1] :
						 read_origin(abstract);
	u32 call_line = get_u32_attribute(die, DW_AT_call_line);
	Dwarf_Addr entry = 0, base, end;

	if (dwarf_entrypc(die, &entry))
		dwarf_ranges(die, 0, &base, &entry, &end);
	result.origin.entry = sp_image__address_to_pc(image, entry);
	result.origin.called_at_declaration =
		!call_line || (call_line == result.origin.line &&
			       get_u32_attribute(die, DW_AT_call_column) == result.origin.column);
	result.has_entry_view = dwarf_hasattr(die, DW_AT_GNU_entry_view);
	result.entry_view = get_u32_attribute(die, DW_AT_GNU_entry_view);
	sp_vec__push(&origins->entries, result);
	add_ranges(origins, die, image);
	*index = origins->entries.nr;
}

void sp_abstract_origins__exit(struct sp_abstract_origins *origins)
{
	sp_vec__free(&origins->entries);
	sp_vec__free(&origins->ranges);
	sp_map__exit(&origins->index_by_die);
}
