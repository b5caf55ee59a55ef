// SPDX-License-Identifier: GPL-2.0
/*
 * Functions are processed top-down. First, each context of the function that no caller inlined is
 * merged into its base profile, with its descendants. Then the function inlines the hottest of its
 * callees, and of theirs, until it reaches its size budget.
 */
#include "util/sprofgen/preinline/preinliner.h"

#include "util/sprofgen/base/worker-pool.h"
#include "util/sprofgen/preinline/callgraph.h"
#include "util/sprofgen/preinline/function-sizes.h"
#include "util/sprofgen/preinline/inline-filter.h"
#include "util/sprofgen/profile/passes.h"

/* llvm-profgen's defaults. Sizes are in bytes of code. */
#define GROWTH_LIMIT 12
#define MIN_BUDGET 100
#define MAX_BUDGET 50000
#define HOT_THRESHOLD 1500
#define WAS_INLINED_BONUS 100

#define PREFETCH_DISTANCE 8

DEFINE_VEC(candidates, struct sp_candidate);

struct queue_entry {
	u32 node : 31;
	u32 is_recursive : 1;  /* an ancestor is the same function */
};

struct preinliner {
	struct sp_profile *profile;
	const struct sp_program *program;
	const struct sp_pc_set *sampled;
	struct sp_summary *summary;
	struct sp_function_sizes sizes;
	bool filter_inlinees;
	struct sp_inline_filter filter;
	u64 cold_threshold, top_threshold;
	struct sp_callgraph graph;
	DECLARE_VEC(struct context {
		u32 name, depth;
		struct queue_entry queue_entry;
	}) contexts;   /* by name, then breadth first */
	u32 *nr_ancestors;   /* by name, during the traversal */
	DECLARE_VEC(struct queue_entry) queue; /* top-down; node 0 ends a function */
	struct candidates heap;
	struct sp_siblings children;
};

/* Returns the larger of the caller's count of the call and the callee's entry count. */
static u64 get_call_count(const struct sp_profile *profile, u32 child)
{
	const struct sp_node *node = sp_profile__get_node(profile, child);

	return max(sp_node__find_record(sp_profile__get_node(profile, node->parent), node->location)
			   ->count,
		   sp_profile__estimate_entry_count(profile, child));
}

static void list_descendants(struct preinliner *preinliner, u32 node, u32 depth)
{
	const struct sp_profile *profile = preinliner->profile;
	size_t first = preinliner->children.nr, end;
	u32 name = sp_profile__get_name(profile, node),
	    *nr_ancestors = &preinliner->nr_ancestors[name];

	if (profile->nodes.v[node].flags & SP_NODE_SAMPLED)
		sp_vec__push(&preinliner->contexts, { name, depth, { node, !!*nr_ancestors } });
	++*nr_ancestors;
	sp_profile__prefetch_after(profile, node);
	sp_profile__list_children(profile, node, &preinliner->children);
	end = preinliner->children.nr;
	for (size_t i = first; i < end; i++)
		list_descendants(preinliner, preinliner->children.v[i].node, depth + 1);
	preinliner->children.nr = first;
	--*nr_ancestors;
}

/*
 * The order matters: a base profile keeps the attributes of the first context that is merged into
 * it. The traversal is depth first because nodes are allocated in that order.
 */
static void list_contexts(struct preinliner *preinliner)
{
	preinliner->nr_ancestors =
		sp_calloc(sp_string_pool__id_limit(preinliner->profile->names), sizeof(u32));
	list_descendants(preinliner, 0, 0);
	free(preinliner->nr_ancestors);
	sp_vec__sort_by(&preinliner->contexts, depth);
	sp_vec__sort_by(&preinliner->contexts, name);
}

static void build_callgraph(struct preinliner *preinliner)
{
	const struct sp_profile *profile = preinliner->profile;
	bool *seen = sp_new_array(seen, sp_string_pool__id_limit(profile->names));

	for (u32 id = 1; id < profile->nodes.nr; id++) {
		const struct sp_node *node = sp_profile__get_node(profile, id);
		bool sampled = node->flags & profile->nodes.v[node->parent].flags & SP_NODE_SAMPLED;
		u32 name = sp_profile__get_name(profile, id);

		sp_profile__prefetch_after(profile, id);
		if (!seen[name])
			sp_callgraph__add(&preinliner->graph, 0, name, 0);
		seen[name] = true;
		if (node->parent)
			sp_callgraph__add(&preinliner->graph,
					  sp_profile__get_name(profile, node->parent), name,
					  sampled ? get_call_count(profile, id) : 0);
	}
	free(seen);
}

static void compute_summary(struct preinliner *preinliner)
{
	sp_summary__init(preinliner->summary, preinliner->profile);
	preinliner->cold_threshold = sp_summary__get_threshold(preinliner->summary, SP_CUTOFF_COLD);
	preinliner->top_threshold = sp_summary__get_threshold(preinliner->summary, SP_CUTOFF_TOP);
}

static void compute_sizes(struct preinliner *preinliner)
{
	sp_function_sizes__init(&preinliner->sizes, preinliner->profile, preinliner->program,
				preinliner->sampled,
				!preinliner->filter_inlinees || !preinliner->profile->by_probes);
}

/* These only read the profile, so they run in parallel. */
static void (*const analyses[])(struct preinliner *) = {
	list_contexts,
	compute_summary,
	build_callgraph,
	compute_sizes,
};

static void run_analysis(void *preinliner, size_t task, unsigned int worker __maybe_unused)
{
	analyses[task](preinliner);
}

static void heap__sift_up(struct candidates *heap, size_t index, struct sp_candidate candidate)
{
	for (; index && sp_candidate__precedes(&candidate, &heap->v[(index - 1) / 2]);
	     index = (index - 1) / 2)
		heap->v[index] = heap->v[(index - 1) / 2];
	heap->v[index] = candidate;
}

/*
 * Candidates for one callee at several call sites can tie, and the choice among them changes what
 * else fits in the budget. This makes llvm-profgen's choice: it moves the hole down to a leaf, to
 * the right on a tie, and keeps in the heap even the candidates that will be rejected.
 */
static struct sp_candidate heap__pop(struct candidates *heap)
{
	struct sp_candidate first = heap->v[0], last = heap->v[--heap->nr];
	size_t index = 0;

	for (size_t child; (child = 2 * index + 1) < heap->nr; index = child) {
		child += child + 1 < heap->nr &&
			 !sp_candidate__precedes(&heap->v[child], &heap->v[child + 1]);
		heap->v[index] = heap->v[child];
	}
	heap__sift_up(heap, index, last);
	return first;
}

/* The limit grows linearly with @count, from the cold threshold to the top threshold. */
static u32 get_size_limit(const struct preinliner *preinliner, u32 node, u64 count)
{
	u64 cold_threshold = preinliner->cold_threshold, top_threshold = preinliner->top_threshold;
	double hotness = count < top_threshold ? (double)(count - cold_threshold) /
							 (top_threshold - cold_threshold) :
						 1;
	u32 limit = HOT_THRESHOLD * hotness * 100 + 1;

	/* The compiler inlined it before, and knew more about it than its size. */
	if (preinliner->profile->nodes.v[node].flags & SP_NODE_WAS_INLINED)
		limit *= WAS_INLINED_BONUS;
	return limit;
}

static void push_candidates(struct preinliner *preinliner, u32 caller)
{
	struct sp_profile *profile = preinliner->profile;
	struct candidates *heap = &preinliner->heap;

	preinliner->children.nr = 0;
	sp_profile__list_children(profile, caller, &preinliner->children);
	sp_vec__for_each(child, &preinliner->children) {
		u32 node = child->node;

		if (!(profile->nodes.v[node].flags & SP_NODE_SAMPLED))
			continue;
		sp_vec__extend(heap, 1);
		heap__sift_up(heap, heap->nr - 1,
			      (struct sp_candidate){
				      .count = get_call_count(profile, node),
				      .guid = sp_string_pool__get_guid(
					      profile->names, sp_profile__get_name(profile, node)),
				      .size = sp_function_sizes__get(&preinliner->sizes, node),
				      .node = node,
			      });
	}
}

/* A flat profile would nest such a context too, and inlining it again adds no code. */
static bool stays_inlined(const struct preinliner *preinliner, u32 flags)
{
	return preinliner->filter_inlinees && (flags & SP_NODE_WAS_INLINED);
}

static bool should_inline(const struct preinliner *preinliner, u32 root,
			  const struct sp_candidate *candidate, bool is_within_budget)
{
	const struct sp_inline_filter *filter = &preinliner->filter;
	u32 flags = preinliner->profile->nodes.v[candidate->node].flags;

	if (stays_inlined(preinliner, flags))
		return true;
	if (!is_within_budget || candidate->count <= preinliner->cold_threshold ||
	    candidate->size >= get_size_limit(preinliner, candidate->node, candidate->count))
		return false;
	return !preinliner->filter_inlinees ||
	       sp_inline_filter__accepts(filter, root, candidate->node, candidate->count);
}

static void inline_into(struct preinliner *preinliner, u32 root)
{
	u64 size = sp_function_sizes__get(&preinliner->sizes, root);
	u64 budget = clamp(size * GROWTH_LIMIT, (u64)MIN_BUDGET, (u64)MAX_BUDGET);

	preinliner->heap.nr = 0;
	push_candidates(preinliner, root);
	while (preinliner->heap.nr) {
		struct sp_candidate next = heap__pop(&preinliner->heap);

		if (!should_inline(preinliner, root, &next, size < budget))
			continue;
		preinliner->profile->nodes.v[next.node].flags |= SP_NODE_PREINLINED;
		size += next.size;
		push_candidates(preinliner, next.node);
	}
}

static void queue_contexts(struct preinliner *preinliner)
{
	u32 *first_contexts =
		sp_new_array(first_contexts, sp_string_pool__id_limit(preinliner->profile->names));
	const struct context *contexts = preinliner->contexts.v;
	u32 nr = preinliner->contexts.nr;

	for (u32 i = nr; i--;)
		first_contexts[contexts[i].name] = i;
	sp_vec__for_each(name, &preinliner->graph.order) {
		for (u32 i = first_contexts[*name]; i < nr && contexts[i].name == *name; i++)
			sp_vec__push(&preinliner->queue, contexts[i].queue_entry);
		sp_vec__push(&preinliner->queue, {});
	}
	sp_vec__get_or_grow(&preinliner->queue, preinliner->queue.nr + 3 * PREFETCH_DISTANCE);
	sp_vec__free(&preinliner->contexts);
	free(first_contexts);
}

static __always_inline void prefetch_contexts(const struct sp_profile *profile,
					      const struct queue_entry *queue)
{
	const struct sp_node *nodes = profile->nodes.v;
	const struct sp_node *far = &nodes[queue[2 * PREFETCH_DISTANCE].node];
	const struct sp_node *near = &nodes[queue[PREFETCH_DISTANCE].node];

	__builtin_prefetch(&nodes[queue[3 * PREFETCH_DISTANCE].node]);
	/* Most contexts have been merged away by the time that they are reached. */
	if (far->flags) {
		sp_node__prefetch(far);
		__builtin_prefetch(&nodes[far->parent]);
	}
	if (near->flags)
		sp_node__prefetch(&nodes[near->parent]);
}

/* Processes the function @name, whose contexts start at @queue. Returns the next entry. */
static const struct queue_entry *process_function(struct preinliner *preinliner, u32 name,
						  const struct queue_entry *queue)
{
	struct sp_profile *profile = preinliner->profile;
	u32 root;

	for (; queue->node; queue++) {
		u32 id = queue->node, flags;

		prefetch_contexts(profile, queue);
		if (queue->is_recursive)
			sp_profile__end_promotions(profile);
		while ((flags = profile->nodes.v[id].flags) & SP_NODE_MOVED)
			id = profile->nodes.v[id].parent;
		if ((flags & SP_NODE_SAMPLED) && !(flags & SP_NODE_PREINLINED) &&
		    !stays_inlined(preinliner, flags))
			sp_profile__begin_promotion(profile, id);
	}
	sp_profile__end_promotions(profile);
	root = *sp_vec__get_or_grow(&profile->roots, name);
	if (profile->nodes.v[root].flags & SP_NODE_SAMPLED)
		inline_into(preinliner, root);
	return queue + 1;
}

void sp_preinline(struct sp_profile *profile, const struct sp_program *program,
		  const struct sp_pc_set *sampled, bool filter_inlinees, unsigned int jobs,
		  struct sp_summary *summary)
{
	struct preinliner preinliner = {
		.profile = profile,
		.program = program,
		.sampled = sampled,
		.summary = summary,
		.filter_inlinees = filter_inlinees,
	};
	const struct queue_entry *queue;

	/* GUIDs are cached on first use, which is not thread-safe. */
	for (u32 name = 1; name < sp_string_pool__id_limit(profile->names); name++)
		sp_string_pool__get_guid(profile->names, name);
	sp_worker_pool__run(jobs, ARRAY_SIZE(analyses), run_analysis, &preinliner);
	if (filter_inlinees)
		sp_inline_filter__init(&preinliner.filter, profile, program);
	sp_callgraph__sort(&preinliner.graph, profile->names, preinliner.cold_threshold);
	queue_contexts(&preinliner);
	queue = preinliner.queue.v;
	sp_vec__for_each(name, &preinliner.graph.order)
		queue = process_function(&preinliner, *name, queue);
	profile->preinlined = true;

	sp_inline_filter__exit(&preinliner.filter);
	sp_function_sizes__exit(&preinliner.sizes);
	sp_callgraph__exit(&preinliner.graph);
	sp_vec__free(&preinliner.queue);
	sp_vec__free(&preinliner.heap);
	sp_vec__free(&preinliner.children);
}
