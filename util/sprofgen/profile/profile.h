/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sample profile: a forest with one root for each function. llvm-profgen's counterparts are
 * SampleProfileMap and SampleContextTracker.
 *
 * A node holds counts by location. While the profile has contexts, a node's children are its
 * callees, one node for each calling context. After sp_profile__nest(), and in a flat profile,
 * they are the instances inlined in it, and its total includes theirs.
 *
 * A large program has millions of nodes, so all references are 32-bit ids. Until
 * sp_profile__finalize(), ids depend on the order of the input, so no output may depend on them.
 */
#ifndef __SPROFGEN_PROFILE_PROFILE_H
#define __SPROFGEN_PROFILE_PROFILE_H

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/string-pool.h"

/**
 * struct sp_line_location - a location in a function, with an optional callee
 * @line: the offset from the function's first line, or the index of a pseudo probe
 * @discriminator: distinguishes the blocks of one line
 * @callee: the name of a function that is called from the location, or 0
 */
struct sp_line_location {
	u32 line;
	u32 discriminator;
	u32 callee;
};

/**
 * struct sp_record - what a node holds for one location
 * @location: an id in sp_profile.locations
 * @child: the node of the location's callee, or 0
 * @has_count: the compiler reads a missing count as unknown, and a count of 0 as cold
 * @count: the executions of the location or, if it has a callee, the calls of that callee
 */
struct sp_record {
	u32 location;
	u32 child : 31;
	u32 has_count : 1;
	u64 count;
};

DEFINE_VEC(sp_records, struct sp_record);

enum sp_node_flags {
	/* The first three are LLVM's context attributes, with LLVM's values. */
	SP_NODE_WAS_INLINED = 1 << 0, /* inlined in the profiled binary */
	SP_NODE_PREINLINED = 1 << 1,
	SP_NODE_DUPLICATED = 1 << 2, /* its counts are also in its base profile */

	SP_NODE_SAMPLED = 1 << 3, /* has counts, not only descendants */
	SP_NODE_MOVED = 1 << 4, /* deleted; @parent has its counts */
	SP_NODE_MARKED = 1 << 5, /* temporary, within one pass */
};

#define SP_NODE_ATTRIBUTES (SP_NODE_WAS_INLINED | SP_NODE_PREINLINED | SP_NODE_DUPLICATED)

/**
 * struct sp_node - the counts of one function in one context; LLVM's FunctionSamples
 * @records: sorted by location id, and owned by the profile's arena
 * @nr: the number of @records
 * @flags: enum sp_node_flags
 * @parent: the node of the caller, or 0 at a root
 * @location: the call site in @parent; its callee is the name of this node
 * @zero_set: locations that count 0 unless they have a record; see sp_profile__add_zero_set()
 * @total_samples: the sum of the node's counts, with those of its inlinees
 * @head_samples: the number of entries into the function
 */
struct sp_node {
	struct sp_record *records;
	u32 nr : 26;
	u32 flags : 6;
	u32 parent;
	u32 location;
	u32 zero_set;
	u64 total_samples, head_samples;
};

#define SP_RECORD_CLASSES 48

/**
 * struct sp_profile - a sample profile
 * @names: the pool of function names, which must outlive the profile
 * @locations: by id, from 1
 * @nodes: by id, from 1; adding a node invalidates pointers to all of them
 * @roots: by name, the node of the function's base profile, or 0
 * @checksums: by name, the checksum of the function's control-flow graph, if @by_probes
 * @node_checksums: by node, a checksum that overrides @checksums unless it is 0; a profile that
 *                  was read or merged can have instances of several versions of a function
 * @symbol_list: the names of the profile symbol list
 * @by_probes: locations are pseudo probes, not lines
 * @flow_sensitive: discriminators are flow-sensitive
 * @has_contexts: children are callees, not inlinees
 * @preinlined: the pre-inliner has run
 * @has_merged_bases: some node is SP_NODE_DUPLICATED
 * @location_index: the hash index of @locations
 * @merges: the merges that sp_profile__end_promotions() will perform
 * @zero_sets: each string is an array of location ids
 * @arena: the memory of all records
 * @free_records: by size class, a list of unused arrays of records
 */
struct sp_profile {
	struct sp_string_pool *names;
	DECLARE_VEC(struct sp_line_location) locations;
	DECLARE_VEC(struct sp_node) nodes;
	DECLARE_VEC(u32) roots;
	DECLARE_VEC(u64) checksums;
	DECLARE_VEC(u64) node_checksums;
	DECLARE_VEC(u32) symbol_list;
	bool by_probes, flow_sensitive;
	bool has_contexts;
	bool preinlined;
	bool has_merged_bases;

	struct sp_index location_index;
	DECLARE_VEC(struct sp_merge { u32 to, from; }) merges;
	struct sp_string_pool zero_sets;
	struct sp_arena arena;
	void *free_records[SP_RECORD_CLASSES];
};

void sp_profile__init(struct sp_profile *profile, struct sp_string_pool *names);
void sp_profile__exit(struct sp_profile *profile);

static inline u32 sp_profile__findnew_location(struct sp_profile *profile, u32 line,
					       u32 discriminator, u32 callee)
{
	const struct sp_line_location *locations = profile->locations.v;
	u32 hash = sp_hash3(line, discriminator, callee);
	u32 id = sp_index__intern(&profile->location_index, hash, candidate,
				  locations[candidate].line == line &&
					  locations[candidate].callee == callee &&
					  locations[candidate].discriminator == discriminator);

	if (id == profile->locations.nr)
		sp_vec__push(&profile->locations,
			     { .line = line, .discriminator = discriminator, .callee = callee });
	return id;
}

/* Returns the id of @location with its callee replaced by @callee. */
static inline u32 sp_profile__findnew_callsite(struct sp_profile *profile, u32 location, u32 callee)
{
	return sp_profile__findnew_location(profile, profile->locations.v[location].line,
					    profile->locations.v[location].discriminator, callee);
}

static inline u64 sp_line_location__key(const struct sp_line_location *location)
{
	return sp_pack_u32_pair(location->line, location->discriminator);
}

static inline struct sp_node *sp_profile__get_node(const struct sp_profile *profile, u32 node)
{
	return &profile->nodes.v[node];
}

static inline u32 sp_profile__get_name(const struct sp_profile *profile, u32 node)
{
	return profile->locations.v[profile->nodes.v[node].location].callee;
}

static inline u64 sp_profile__get_node_checksum(const struct sp_profile *profile, u32 node)
{
	u32 name;

	if (node < profile->node_checksums.nr && profile->node_checksums.v[node])
		return profile->node_checksums.v[node];
	name = sp_profile__get_name(profile, node);
	return name < profile->checksums.nr ? profile->checksums.v[name] : 0;
}

#define sp_node__for_each_record(pos, node) \
	for (struct sp_record *pos = (node)->records; pos - (node)->records < (node)->nr; pos++)

static __always_inline void sp_node__prefetch(const struct sp_node *node)
{
	__builtin_prefetch(node->records);
	__builtin_prefetch((void *)((uintptr_t)node->records + 64));
}

/* Prefetches for a pass in id order, which in a new tree is close to depth-first order. */
static __always_inline void sp_profile__prefetch_after(const struct sp_profile *profile, u32 id)
{
	if (id + 16 < profile->nodes.nr)
		sp_node__prefetch(&profile->nodes.v[id + 16]);
}

/* Returns the first SP_NODE_SAMPLED node after @id, or 0. */
static inline u32 sp_profile__next_sampled(const struct sp_profile *profile, u32 id)
{
	while (++id < profile->nodes.nr) {
		sp_profile__prefetch_after(profile, id);
		if (profile->nodes.v[id].flags & SP_NODE_SAMPLED)
			return id;
	}
	return 0;
}

/* Visits the sampled nodes in id order, including those that the loop body adds. */
#define sp_profile__for_each_sampled(id, profile) \
	for (u32 id = 0; (id = sp_profile__next_sampled(profile, id));)

/*
 * Returns the index of the first record whose location id is at least @location. The search is
 * branch-free, since nodes have few records.
 */
static inline u32 sp_node__lower_bound(const struct sp_node *node, u32 location)
{
	u32 index = 0, nr = node->nr;

	while (nr > 1) {
		index += node->records[index + nr / 2 - 1].location < location ? nr / 2 : 0;
		nr -= nr / 2;
	}
	return index + (nr && node->records[index].location < location);
}

static inline struct sp_record *sp_node__find_record(const struct sp_node *node, u32 location)
{
	u32 index = sp_node__lower_bound(node, location);

	return index < node->nr && node->records[index].location == location ?
		       &node->records[index] :
		       NULL;
}

struct sp_record *sp_profile__insert_record(struct sp_profile *profile, struct sp_node *node,
					    u32 index, u32 location);

/* Inserting a record invalidates pointers to the other records of the node. */
static inline struct sp_record *sp_profile__findnew_record(struct sp_profile *profile, u32 id,
							   u32 location)
{
	struct sp_node *node = sp_profile__get_node(profile, id);
	u32 index = sp_node__lower_bound(node, location);

	if (index < node->nr && node->records[index].location == location)
		return &node->records[index];
	return sp_profile__insert_record(profile, node, index, location);
}

static inline void sp_profile__add_count(struct sp_profile *profile, u32 node, u32 location,
					 u64 count)
{
	struct sp_record *record = sp_profile__findnew_record(profile, node, location);

	record->has_count = true;
	sp_sat_add_to(&record->count, count);
}

/*
 * Adds @records, in any order, to @node in linear time apart from sorting them. It overwrites the
 * array, which the caller still owns. A child in @records must be a new node with @node as its
 * parent; if the location already has a child, the two are merged.
 */
void sp_profile__add_records(struct sp_profile *profile, u32 node, struct sp_records records);

/* Adds @count to the calls of @location's callee, to the location itself and to the total. */
void sp_profile__add_call(struct sp_profile *profile, u32 node, u32 location, u64 count);

/* Returns a root for @name that is outside the tree until sp_profile__add_root(). */
u32 sp_profile__new_root(struct sp_profile *profile, u32 name);
/* These return the id of a node, which they create if it does not exist. */
u32 sp_profile__findnew_root(struct sp_profile *profile, u32 name);
u32 sp_profile__findnew_child(struct sp_profile *profile, u32 node, u32 location);

/*
 * A zero set is a sorted set of locations that count 0 unless they have a record. Half of all
 * records would be such zeroes, so nodes share the sets until they are expanded into records.
 */
u32 sp_profile__findnew_zero_set(struct sp_profile *profile, const u32 *locations, size_t nr);
void sp_profile__add_zero_set(struct sp_profile *profile, u32 node, u32 zero_set);
void sp_profile__expand_zero_set(struct sp_profile *profile, u32 node);

/* Estimates the entry count of a node with contexts, as getHeadSamplesEstimate() in LLVM. */
u64 sp_profile__estimate_entry_count(const struct sp_profile *profile, u32 node);

/* Removes the counts and attributes of @node, but not its children. */
void sp_profile__clear_node(struct sp_profile *profile, u32 node);
/* Adds @mul / @div of the counts of @from and its descendants to @to, which is not among them. */
void sp_profile__add_tree(struct sp_profile *profile, u32 to, u32 from, u64 mul, u64 div);
/* Adds the counts of @from, without its children, to @to. */
void sp_profile__add_samples(struct sp_profile *profile, u32 to, const struct sp_node *from);
/* Adds the counts of @from, without its children, to @to, and clears @from. */
void sp_profile__move_samples(struct sp_profile *profile, u32 to, u32 from);
/* Removes @node and its descendants from its parent or from the roots, without deleting them. */
void sp_profile__detach_node(struct sp_profile *profile, u32 node);
/*
 * A promotion merges @node and its descendants into the root of its function. Beginning many at
 * once is faster, but their subtrees and that root must not be read until they are ended.
 */
void sp_profile__begin_promotion(struct sp_profile *profile, u32 node);
void sp_profile__end_promotions(struct sp_profile *profile);

static inline void sp_profile__promote(struct sp_profile *profile, u32 node)
{
	sp_profile__begin_promotion(profile, node);
	sp_profile__end_promotions(profile);
}

/* Merges a detached root into the tree, as if its samples had been counted there. */
void sp_profile__add_root(struct sp_profile *profile, u32 node);
/* Deletes the detached @node and its descendants. */
void sp_profile__delete_node(struct sp_profile *profile, u32 node);

#endif /* __SPROFGEN_PROFILE_PROFILE_H */
