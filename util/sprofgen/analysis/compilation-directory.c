// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/analysis/compilation-directory.h"

#include <dwarf.h>

#include "util/sprofgen/program/dwarf-file.h"

char *sp_find_compilation_directory(const struct sp_binary_files *files, u32 pc)
{
	struct sp_dwarf_file file = {};
	const char *directory = NULL;
	Dwarf_CU *unit = NULL;
	Dwarf_Attribute attr;
	char *result;
	Dwarf_Die die;
	int err = sp_dwarf_file__open(&file, (files->debug ?: files->image)->path, /*lines=*/false);

	if (!err)
		err = sp_dwarf_file__add_handle(&file);
	while (!err && !directory &&
	       !dwarf_get_units(file.handles.v[0], unit, &unit, NULL, NULL, &die, NULL)) {
		if (dwarf_haspc(&die, files->image->base + pc) > 0)
			directory = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attr));
	}
	result = directory ? sp_strdup(directory) : NULL;
	sp_dwarf_file__close(&file);
	return result;
}
