/* SPDX-License-Identifier: GPL-2.0 */
/* Merges and renames stored profiles, with the properties and metadata of their files. */
#ifndef __SPROFGEN_FORMAT_STORED_MERGE_H
#define __SPROFGEN_FORMAT_STORED_MERGE_H

#include "util/sprofgen/format/stored-profile.h"
#include "util/sprofgen/profile/merge.h"

/*
 * Interns the names of @from in @to. If either uses MD5, a name that @to has with the same GUID is
 * used instead. Returns the new ids, indexed by old id. The caller frees them.
 */
u32 *sp_stored_profile__map_names(struct sp_stored_profile *to, struct sp_stored_profile *from);

/**
 * sp_stored_profile__merge() - Add @weight times @from to @to.
 * @to: The sum so far, which is not empty.
 * @from: The addend. Afterwards it can only be freed.
 * @weight: The factor for the counts of @from.
 * @conflicts: See sp_profile__merge().
 *
 * Return: 0, or -EINVAL with a message if the two are of kinds that cannot be added.
 */
int sp_stored_profile__merge(struct sp_stored_profile *to, struct sp_stored_profile *from,
			     u64 weight, struct sp_merge_conflicts *conflicts);

/*
 * Like sp_stored_profile__merge(), without its checks, and with the ids in @to->names that
 * @name_map has for the names of @from.
 */
void sp_stored_profile__add_renamed(struct sp_stored_profile *to,
				    const struct sp_stored_profile *from, u64 weight,
				    const u32 *name_map, struct sp_merge_conflicts *conflicts);

/*
 * Renames the functions of @stored. @name_map has, for each name that the profile uses, another id
 * in @stored->names. Functions that get the same name are added together.
 */
void sp_stored_profile__rename(struct sp_stored_profile *stored, const u32 *name_map,
			       struct sp_merge_conflicts *conflicts);

#endif /* __SPROFGEN_FORMAT_STORED_MERGE_H */
