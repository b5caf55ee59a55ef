// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/program/unit-names.h"

#include <errno.h>

#include "util/sprofgen/base/message.h"
#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/program/dwarf-file.h"

/* A skeleton unit has no name of its own; that of its split unit requires the .dwo file. */
static u32 intern_unit_name(Dwarf_CU *cu, Dwarf_Die *die, struct sp_string_pool *names)
{
	const char *name = dwarf_diename(die);
	Dwarf_Die split_die;

	if (!name && !dwarf_cu_info(cu, NULL, NULL, NULL, &split_die, NULL, NULL, NULL) &&
	    split_die.addr)
		name = dwarf_diename(&split_die);
	return name ? sp_string_pool__intern(names, name) : 0;
}

static void resolve_in_unit(struct sp_unit_queries *queries, const struct sp_image *file,
			    Dwarf_CU *cu, Dwarf_Die *die, struct sp_string_pool *names)
{
	Dwarf_Addr base, low, high;
	ptrdiff_t offset = 0;

	while ((offset = dwarf_ranges(die, offset, &base, &low, &high)) > 0) {
		u32 start = sp_image__address_to_pc(file, low);

		if (start == SP_PC_OUTSIDE || high < low)
			continue;
		for (size_t i = sp_vec__lower_bound(queries, pc, start);
		     i < queries->nr && queries->v[i].pc - start < high - low; i++) {
			if (!queries->v[i].name)
				queries->v[i].name = intern_unit_name(cu, die, names);
		}
	}
}

int sp_unit_queries__resolve(struct sp_unit_queries *queries, const struct sp_image *file,
			     struct sp_string_pool *names)
{
	struct sp_dwarf_file dwarf;
	Dwarf_CU *cu = NULL;
	int err, status = 0;
	Dwarf_Die die;

	if (!queries->nr || !sp_image__has_dwarf(file))
		return 0;
	err = sp_dwarf_file__open(&dwarf, file->path, /*lines=*/false);
	if (!err)
		err = sp_dwarf_file__add_handle(&dwarf);
	while (!err && !status) {
		status = dwarf_get_units(dwarf.handles.v[0], cu, &cu, NULL, NULL, &die, NULL);
		if (status < 0)
			err = sp_error(-EINVAL, "%s: its list of DWARF units is corrupt",
				       file->path);
		else if (!status && die.addr)
			resolve_in_unit(queries, file, cu, &die, names);
	}
	sp_dwarf_file__close(&dwarf);
	return err;
}
