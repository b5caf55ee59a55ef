/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of locations where the executed code differs from the compiler's output. patch-scan.c
 * fills it in.
 *
 * A kernel patches its code at run time, and linkers and hardened builds route branches through
 * thunks. The compiler applies a profile before any of that, so a branch to a thunk counts as the
 * branch that the thunk implements.
 */
#ifndef __SPROFGEN_BINARY_PATCHES_H
#define __SPROFGEN_BINARY_PATCHES_H

#include "util/sprofgen/base/sort.h"
#include "util/sprofgen/binary/thunks.h"

#define SP_STATIC_KEY_SECTION "__jump_table"
#define SP_THUNK_REGION 4096

/**
 * struct sp_patches - the thunks and static keys of an image; all zeroes means none
 * @scanned: sp_patches__scan() has run
 * @self_modifying: the code is patched at run time, so recorded branches override the file
 * @thunks: pc ranges of the thunks, sorted by start
 * @regions: by pc / SP_THUNK_REGION, whether the region overlaps a thunk
 * @static_keys: patch sites with their jump targets, sorted by pc
 */
struct sp_patches {
	bool scanned;
	bool self_modifying;
	DECLARE_VEC(struct sp_thunk {
		u32 start, end;
		enum sp_thunk_kind kind;
	}) thunks;
	DECLARE_VEC(bool) regions;
	DECLARE_VEC(struct sp_static_key { u32 pc, target; }) static_keys;
};

void sp_patches__exit(struct sp_patches *patches);

static inline enum sp_thunk_kind sp_patches__get_thunk_kind(const struct sp_patches *patches,
							    u32 pc)
{
	const struct sp_thunk *thunk;

	/* Fast path: this runs for both addresses of every branch. */
	if (pc / SP_THUNK_REGION >= patches->regions.nr ||
	    !patches->regions.v[pc / SP_THUNK_REGION])
		return SP_THUNK_NONE;
	thunk = sp_vec__find_le(&patches->thunks, start, pc);
	return thunk && pc < thunk->end ? thunk->kind : SP_THUNK_NONE;
}

#endif /* __SPROFGEN_BINARY_PATCHES_H */
