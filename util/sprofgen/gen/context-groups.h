/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Iteration over a binary's counts one calling context at a time, with recursion compressed and
 * depth limited. The order is depth-first, so consecutive contexts share the longest prefix.
 */
#ifndef __SPROFGEN_GEN_CONTEXT_GROUPS_H
#define __SPROFGEN_GEN_CONTEXT_GROUPS_H

#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/gen/config.h"

#define SP_GROUP_PREFETCH_CALLS 3

/**
 * struct sp_context_group - The counts of one calling context.
 * @calls: The pcs of the calls in progress, outermost first.
 * @nr_calls: Length of @calls.
 * @nr_shared: Length of the prefix of @calls that the previous group has too.
 * @prefetch_calls: The innermost calls of some later groups, nearest first.
 * @counts: Keyed by sp_context_key(), with values in units of sp_counts.period_gcd.
 * @nr_counts: Length of @counts.
 */
struct sp_context_group {
	const u32 *calls;
	u32 nr_calls;
	u32 nr_shared;
	u32 prefetch_calls[SP_GROUP_PREFETCH_CALLS];
	const struct sp_entry *counts;
	size_t nr_counts;
};

/* Number of entries past the end of sp_context_group.counts that may be read, for prefetching. */
#define SP_GROUP_LOOKAHEAD 24

#define sp_context_group__for_each(pos, group)             \
	for (const struct sp_entry *pos = (group)->counts; \
	     pos < (group)->counts + (group)->nr_counts; pos++)

struct sp_context_groups {
	struct sp_counts *counts;
	struct sp_entries context_counts; /* sorted by key */
	struct sp_context_frame {
		u32 call, depth;
	} *frames;   /* the contexts, in depth-first order */
};

/**
 * sp_context_groups__take_counts() - Group the counts of a binary by context.
 * @groups: Initialized by this call.
 * @counts: Loses its contexts and context counts, because the profile needs their memory. Its
 *          ranges are renumbered by address, and no range can be added afterwards.
 * @config: The limits of recursion and depth.
 */
void sp_context_groups__take_counts(struct sp_context_groups *groups, struct sp_counts *counts,
				    const struct sp_gen_config *config);
/* Free @groups, and leave its sp_counts without contexts. */
void sp_context_groups__exit(struct sp_context_groups *groups);

/* An iterator over one shard of the groups. It frees the entries that it has passed. */
struct sp_context_iter {
	const struct sp_context_frame *frames;
	void *released_end;   /* the pages below this address have been released */
	const struct sp_entry *next, *end;
	u32 visited;
	DECLARE_VEC(u32) calls;
};

/* The shards have similar sizes, and different threads can iterate over them concurrently. */
void sp_context_iter__init(struct sp_context_iter *iter, const struct sp_context_groups *groups,
			   size_t shard, size_t nr_shards);
/* Call until it returns false, which frees @iter. @group is valid until the next call. */
bool sp_context_iter__next(struct sp_context_iter *iter, struct sp_context_group *group);

#endif /* __SPROFGEN_GEN_CONTEXT_GROUPS_H */
