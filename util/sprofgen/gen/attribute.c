// SPDX-License-Identifier: GPL-2.0
/*
 * Context groups are in depth-first order, so each shard of them builds subtrees that the other
 * shards rarely touch. Merging the shards then costs little more than renumbering their nodes.
 */
#include "util/sprofgen/gen/attribute.h"

#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/profile/shard.h"

/* Each shard has its own tables, which cost more than they save below this many counts. */
#define MIN_COUNTS_PER_SHARD 20000
#define MAX_SHARDS 8

struct shard_job {
	const struct sp_inline_stacks *stacks;
	void (*count)(struct sp_context_resolver *resolver, struct sp_context_iter *iter);
	struct sp_context_iter iters[MAX_SHARDS];
	struct sp_profile *shards[MAX_SHARDS];
};

static void count_shard(void *arg, size_t shard, unsigned int worker __maybe_unused)
{
	struct shard_job *job = arg;
	struct sp_context_iter iter = job->iters[shard];
	struct sp_context_resolver resolver;

	sp_context_resolver__init(&resolver, job->stacks, job->shards[shard]);
	job->count(&resolver, &iter);
	sp_context_resolver__exit(&resolver);
}

void sp_attribute_in_shards(struct sp_inline_stacks *stacks, const struct sp_context_groups *groups,
			    void (*count)(struct sp_context_resolver *resolver,
					  struct sp_context_iter *iter))
{
	struct sp_profile *profile = stacks->profile;
	struct shard_job job = { .stacks = stacks, .count = count };
	size_t nr_shards = min_t(size_t, stacks->config->jobs,
				 groups->context_counts.nr / MIN_COUNTS_PER_SHARD);

	/* No inline stack is added after this point. */
	sp_index__exit(&stacks->index);
	nr_shards = profile->has_contexts ? clamp(nr_shards, (size_t)1, (size_t)MAX_SHARDS) : 1;
	for (size_t shard = 0; shard < nr_shards; shard++) {
		sp_context_iter__init(&job.iters[shard], groups, shard, nr_shards);
		job.shards[shard] = shard ? sp_profile__new_shard(profile) : profile;
	}
	sp_worker_pool__run(nr_shards, nr_shards, count_shard, &job);
	for (size_t shard = 1; shard < nr_shards; shard++)
		sp_profile__merge_shard(profile, job.shards[shard], stacks->config->jobs);
}
