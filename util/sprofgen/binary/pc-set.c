// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/pc-set.h"

#include "util/sprofgen/base/sort.h"

void sp_pc_set__sort(struct sp_pc_set *pcs)
{
	pcs->nr = sp_sort_unique(pcs->v, pcs->nr);
}

bool sp_pc_set__intersects(const struct sp_pc_set *pcs, u32 start, u32 end)
{
	DECLARE_VEC(const struct { u32 pc; }) view = { (void *)pcs->v, pcs->nr, 0 };
	size_t first = sp_vec__lower_bound(&view, pc, start);

	return first < pcs->nr && pcs->v[first] < end;
}
