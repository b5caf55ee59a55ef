/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Attribution of counts by address to pseudo probes or source lines, in a profile that starts
 * empty. The counterpart in llvm-profgen is ProfileGeneratorBase::generateProfile().
 */
#ifndef __SPROFGEN_GEN_ATTRIBUTE_H
#define __SPROFGEN_GEN_ATTRIBUTE_H

#include "util/sprofgen/gen/context-resolver.h"
#include "util/sprofgen/program/program.h"

void sp_attribute_by_probe(struct sp_profile *profile, const struct sp_program *program,
			   struct sp_context_groups *groups, const struct sp_gen_config *config);
void sp_attribute_by_line(struct sp_profile *profile, struct sp_program *program,
			  struct sp_context_groups *groups, const struct sp_gen_config *config);

/**
 * sp_attribute_in_shards() - Run the counting loop of either kind of attribution in parallel.
 * @stacks: All inline stacks. The shards are merged into its profile.
 * @groups: The counts, which the iteration consumes.
 * @count: Called once for each shard of @groups, on its own thread and with its own resolver.
 *         A profile without contexts has one shard.
 */
void sp_attribute_in_shards(struct sp_inline_stacks *stacks, const struct sp_context_groups *groups,
			    void (*count)(struct sp_context_resolver *resolver,
					  struct sp_context_iter *iter));

#endif /* __SPROFGEN_GEN_ATTRIBUTE_H */
