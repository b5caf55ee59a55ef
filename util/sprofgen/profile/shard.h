/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shards let several threads build one profile: each counts into its own, and they are then
 * merged.
 */
#ifndef __SPROFGEN_PROFILE_SHARD_H
#define __SPROFGEN_PROFILE_SHARD_H

#include "util/sprofgen/profile/profile.h"

/*
 * Returns an empty profile with the location ids of @profile. It shares the zero sets of @profile,
 * so it must not create any.
 */
struct sp_profile *sp_profile__new_shard(const struct sp_profile *profile);
/* Adds @shard to @profile, and frees it. Each child still has a higher id than its parent. */
void sp_profile__merge_shard(struct sp_profile *profile, struct sp_profile *shard,
			     unsigned int jobs);

#endif /* __SPROFGEN_PROFILE_SHARD_H */
