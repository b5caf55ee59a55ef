// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/patches.h"

void sp_patches__exit(struct sp_patches *patches)
{
	sp_vec__free(&patches->thunks);
	sp_vec__free(&patches->regions);
	sp_vec__free(&patches->static_keys);
}
