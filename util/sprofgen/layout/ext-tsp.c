// SPDX-License-Identifier: GPL-2.0
/*
 * Greedy chain merging. Each block starts as a chain, and the merge with the highest gain is
 * repeated. A merge can cut one chain, X, into X1 and X2 around the other, Y, where that creates a
 * fall-through. A first phase makes only merges that create one, so that a hot jump table cannot
 * bury the ends of chains. A second phase also joins chains only to shorten jumps.
 *
 * Only X is relabeled, and X is either small or the smaller chain, which bounds the time.
 */
#include "util/sprofgen/layout/ext-tsp.h"

#include "util/sprofgen/base/sort.h"

#define FALL_THROUGH_WEIGHT 10
/* In bytes. */
#define MAX_FORWARD_DISTANCE 1024
#define MAX_BACKWARD_DISTANCE 680

/* In edge ends: the largest chain that is cut, and the largest whose merges are all requeued. */
#define MAX_CUT_DEGREE 512
#define MAX_REQUEUE_DEGREE 128
/*
 * A queued merge is made if its gain is still this fraction of the queued gain, or else requeued.
 */
#define MIN_REMAINING_GAIN 0.75

/**
 * struct node - the position of a block
 * @chain: the chain that has it
 * @next: the next node of that chain, or SP_NO_NODE
 * @previous: the previous node, or SP_NO_NODE
 * @first_edge: index in merger.adjacent_edges of its edges, both incoming and outgoing
 * @degree: number of those edges
 * @offset: its start in bytes, relative to an arbitrary origin of the chain
 */
struct node {
	u32 chain, next, previous;
	u32 first_edge, degree;
	s64 offset;
};

/**
 * struct chain - a sequence of blocks
 * @head: its first node; SP_NO_NODE after it is merged into another chain
 * @tail: its last node
 * @degree: sum of the degrees of its nodes
 * @requeued_at: the time at which all its merges were last queued
 * @visited_at: the time at which a merge with it was last queued
 * @size: in bytes
 * @count: sum of the counts of its nodes
 */
struct chain {
	u32 head, tail;
	u64 degree;
	u32 requeued_at, visited_at;
	s64 size;
	double count;
};

enum arrangement {
	X1_Y_X2,
	X2_X1_Y,
	Y_X2_X1
};

/* @cut is the first node of X2, or SP_NO_NODE if X2 is empty. */
struct merge {
	u32 x, y, cut;
	enum arrangement arrangement;
	double gain;
};

/* What a merge adds to the offsets in X1 and X2. Those in Y do not change. */
struct shifts {
	s64 cut_offset, x1, x2;
};

/* A pending merge of the chains that have two nodes. */
struct queue_entry {
	double gain;
	u32 nodes[2];
	u32 time;
};

struct merger {
	const struct sp_layout_graph *graph;
	struct node *nodes;
	struct chain *chains;
	u32 *adjacent_edges;
	DECLARE_VEC(u32) cross_edges; /* between the two chains that are being evaluated */
	DECLARE_VEC(struct queue_entry) queue; /* a binary max-heap */
	u32 time;
	bool require_fall_through;
};

#define for_each_node(id, merger, chain) \
	for (u32 id = (merger)->chains[chain].head; id != SP_NO_NODE; id = (merger)->nodes[id].next)

static double score_edge(const struct sp_layout_graph *graph, const struct sp_layout_edge *edge,
			 s64 from_offset, s64 to_offset)
{
	double distance = to_offset - (from_offset + graph->nodes.v[edge->from].size);
	double weight;

	if (distance == 0 && !edge->is_indirect)
		weight = FALL_THROUGH_WEIGHT;
	else if (distance >= 0)
		weight = 1 - distance / MAX_FORWARD_DISTANCE;
	else
		weight = 1 + distance / MAX_BACKWARD_DISTANCE;
	return weight > 0 ? weight * edge->count : 0;
}

double sp_ext_tsp__compute_score(const struct sp_layout_graph *graph, const u32 *order)
{
	s64 *offsets = sp_new_array(offsets, graph->nodes.nr), offset = 0;
	double score = 0;

	for (u32 i = 0; i < graph->nodes.nr; i++) {
		offsets[order[i]] = offset;
		offset += graph->nodes.v[order[i]].size;
	}
	sp_vec__for_each(edge, &graph->edges)
		score += score_edge(graph, edge, offsets[edge->from], offsets[edge->to]);
	free(offsets);
	return score;
}

static const struct sp_layout_edge *get_edge(const struct merger *merger, u32 node, u32 index)
{
	return &merger->graph->edges
			.v[merger->adjacent_edges[merger->nodes[node].first_edge + index]];
}

static struct shifts get_shifts(const struct merger *merger, const struct merge *merge)
{
	const struct chain *x = &merger->chains[merge->x], *y = &merger->chains[merge->y];
	s64 x_start = merger->nodes[x->head].offset, x_end = x_start + x->size;
	s64 y_start = merger->nodes[y->head].offset, y_end = y_start + y->size;
	s64 cut = merge->cut == SP_NO_NODE ? x_end : merger->nodes[merge->cut].offset;
	struct shifts shifts = { .cut_offset = cut, .x1 = y_start - cut, .x2 = y_end - cut };

	if (merge->arrangement == X2_X1_Y)
		shifts.x2 = shifts.x1 - x->size;
	else if (merge->arrangement == Y_X2_X1)
		shifts.x1 = shifts.x2 + x->size;
	return shifts;
}

static s64 get_merged_offset(const struct node *node, u32 x, const struct shifts *shifts)
{
	if (node->chain != x)
		return node->offset;
	return node->offset + (node->offset < shifts->cut_offset ? shifts->x1 : shifts->x2);
}

static double score_merged_edge(const struct merger *merger, const struct sp_layout_edge *edge,
				u32 x, const struct shifts *shifts)
{
	return score_edge(merger->graph, edge,
			  get_merged_offset(&merger->nodes[edge->from], x, shifts),
			  get_merged_offset(&merger->nodes[edge->to], x, shifts));
}

/* Returns the change in the score of the edges between X1 and X2. */
static double compute_cut_gain(const struct merger *merger, u32 x, const struct shifts *shifts)
{
	const struct node *nodes = merger->nodes;
	double gain = 0;

	for (u32 id = merger->chains[x].head; nodes[id].offset < shifts->cut_offset;
	     id = nodes[id].next) {
		for (u32 i = 0; i < nodes[id].degree; i++) {
			const struct sp_layout_edge *edge = get_edge(merger, id, i);
			const struct node *other = &nodes[edge->from == id ? edge->to : edge->from];

			if (other->chain == x && other->offset >= shifts->cut_offset)
				gain += score_merged_edge(merger, edge, x, shifts) -
					score_edge(merger->graph, edge, nodes[edge->from].offset,
						   nodes[edge->to].offset);
		}
	}
	return gain;
}

/* Replaces @best with @merge if that is allowed and has a higher gain. */
static void try_merge(const struct merger *merger, struct merge *best, struct merge merge)
{
	const struct chain *x = &merger->chains[merge.x], *y = &merger->chains[merge.y];
	bool is_cut = merge.cut != SP_NO_NODE && merge.cut != x->head;
	u32 entry_chain = merger->nodes[0].chain, head = y->head;
	struct shifts shifts;

	if (x->degree > MAX_CUT_DEGREE && (is_cut || x->degree > y->degree))
		return;
	if (!is_cut && merge.arrangement != X1_Y_X2)
		return;
	if (merge.arrangement == X2_X1_Y)
		head = merge.cut;
	else if (merge.arrangement == X1_Y_X2 && merge.cut != x->head)
		head = x->head;
	if (head && (entry_chain == merge.x || entry_chain == merge.y))
		return;

	shifts = get_shifts(merger, &merge);
	merge.gain = is_cut ? compute_cut_gain(merger, merge.x, &shifts) : 0;
	sp_vec__for_each(id, &merger->cross_edges)
		merge.gain +=
			score_merged_edge(merger, &merger->graph->edges.v[*id], merge.x, &shifts);
	if (merge.gain > best->gain)
		*best = merge;
}

/* Tries the merges that make @edge, which is between two chains, a fall-through. */
static void try_fall_through(const struct merger *merger, struct merge *best,
			     const struct sp_layout_edge *edge)
{
	const struct node *from = &merger->nodes[edge->from], *to = &merger->nodes[edge->to];

	if (to->previous == SP_NO_NODE) {
		struct merge merge = { .x = from->chain, .y = to->chain, .cut = from->next };

		try_merge(merger, best, merge);
		merge.arrangement = X2_X1_Y;
		try_merge(merger, best, merge);
	}
	if (from->next == SP_NO_NODE) {
		struct merge merge = { .x = to->chain, .y = from->chain, .cut = edge->to };

		try_merge(merger, best, merge);
		merge.arrangement = Y_X2_X1;
		try_merge(merger, best, merge);
	}
}

/* Returns the best merge of chains @a and @b; its gain is 0 if none improves the score. */
static struct merge find_best_merge(struct merger *merger, u32 a, u32 b)
{
	u32 smaller = merger->chains[a].degree <= merger->chains[b].degree ? a : b;
	u32 larger = smaller == a ? b : a;
	struct merge best = {};

	merger->cross_edges.nr = 0;
	for_each_node(id, merger, smaller) {
		for (u32 i = 0; i < merger->nodes[id].degree; i++) {
			const struct sp_layout_edge *edge = get_edge(merger, id, i);

			if (merger->nodes[edge->from == id ? edge->to : edge->from].chain == larger)
				sp_vec__push(&merger->cross_edges, edge - merger->graph->edges.v);
		}
	}
	sp_vec__for_each(id, &merger->cross_edges) {
		if (!merger->graph->edges.v[*id].is_indirect)
			try_fall_through(merger, &best, &merger->graph->edges.v[*id]);
	}
	if (!merger->require_fall_through) {
		struct merge merge = { .x = smaller, .y = larger, .cut = SP_NO_NODE };

		try_merge(merger, &best, merge);
		merge.cut = merger->chains[smaller].head;
		try_merge(merger, &best, merge);
	}
	return best;
}

static void push_merge(struct merger *merger, const struct merge *merge)
{
	struct queue_entry entry = { .gain = merge->gain, .time = merger->time };
	size_t index = merger->queue.nr;

	if (merge->gain <= 0)
		return;
	entry.nodes[0] = merger->chains[merge->x].head;
	entry.nodes[1] = merger->chains[merge->y].head;
	sp_vec__extend(&merger->queue, 1);
	for (; index && merger->queue.v[(index - 1) / 2].gain < entry.gain; index = (index - 1) / 2)
		merger->queue.v[index] = merger->queue.v[(index - 1) / 2];
	merger->queue.v[index] = entry;
}

static struct queue_entry pop_merge(struct merger *merger)
{
	struct queue_entry *heap = merger->queue.v, top = heap[0], last = heap[--merger->queue.nr];
	size_t index = 0;

	for (size_t child; (child = 2 * index + 1) < merger->queue.nr; index = child) {
		if (child + 1 < merger->queue.nr && heap[child + 1].gain > heap[child].gain)
			child++;
		if (heap[child].gain <= last.gain)
			break;
		heap[index] = heap[child];
	}
	heap[index] = last;
	return top;
}

/* Queues the merges of the chain of @node with the neighbors of @node, from @first_chain on. */
static void queue_node_merges(struct merger *merger, u32 node, u32 first_chain)
{
	u32 chain = merger->nodes[node].chain;

	for (u32 i = 0; i < merger->nodes[node].degree; i++) {
		const struct sp_layout_edge *edge = get_edge(merger, node, i);
		u32 other = merger->nodes[edge->from == node ? edge->to : edge->from].chain;
		struct merge merge;

		if (other == chain || other < first_chain ||
		    merger->chains[other].visited_at == merger->time)
			continue;
		merger->chains[other].visited_at = merger->time;
		merge = find_best_merge(merger, chain, other);
		push_merge(merger, &merge);
	}
}

/* Links the nodes from @head to @tail, which can be none, after those of @chain. */
static void append_nodes(struct merger *merger, struct chain *chain, u32 head, u32 tail)
{
	if (head == SP_NO_NODE || tail == SP_NO_NODE)
		return;
	merger->nodes[head].previous = chain->tail;
	merger->nodes[tail].next = SP_NO_NODE;
	if (chain->head == SP_NO_NODE)
		chain->head = head;
	else
		merger->nodes[chain->tail].next = head;
	chain->tail = tail;
}

static void relink_chains(struct merger *merger, const struct merge *merge)
{
	enum {
		X1,
		X2,
		Y
	};
	static const u8 orders[][3] = {
		[X1_Y_X2] = { X1, Y, X2 },
		[X2_X1_Y] = { X2, X1, Y },
		[Y_X2_X1] = { Y, X2, X1 },
	};
	struct chain *x = &merger->chains[merge->x], *y = &merger->chains[merge->y];
	u32 x1_tail = merge->cut == SP_NO_NODE ? x->tail : merger->nodes[merge->cut].previous;
	u32 heads[] = { [X1] = x->head, [X2] = merge->cut, [Y] = y->head };
	u32 tails[] = { [X1] = x1_tail, [X2] = x->tail, [Y] = y->tail };

	y->head = SP_NO_NODE;
	y->tail = SP_NO_NODE;
	for (int i = 0; i < 3; i++) {
		u8 segment = orders[merge->arrangement][i];

		append_nodes(merger, y, heads[segment], tails[segment]);
	}
	y->degree += x->degree;
	y->size += x->size;
	y->count += x->count;
	x->head = SP_NO_NODE;
}

static void apply_merge(struct merger *merger, const struct merge *merge)
{
	struct shifts shifts = get_shifts(merger, merge);
	struct chain *merged = &merger->chains[merge->y];
	DECLARE_VEC(u32) moved = {};

	for_each_node(id, merger, merge->x) {
		merger->nodes[id].offset = get_merged_offset(&merger->nodes[id], merge->x, &shifts);
		merger->nodes[id].chain = merge->y;
		sp_vec__push(&moved, id);
	}
	relink_chains(merger, merge);

	merger->time++;
	if (merged->degree <= MAX_REQUEUE_DEGREE) {
		merged->requeued_at = merger->time;
		for_each_node(id, merger, merge->y)
			queue_node_merges(merger, id, 0);
	} else {
		sp_vec__for_each(id, &moved)
			queue_node_merges(merger, *id, 0);
	}
	sp_vec__free(&moved);
}

static void merge_chains(struct merger *merger, bool require_fall_through)
{
	merger->require_fall_through = require_fall_through;
	for (u32 chain = 0; chain < merger->graph->nodes.nr; chain++) {
		merger->time++;
		for_each_node(id, merger, chain)
			queue_node_merges(merger, id, chain);
	}
	while (merger->queue.nr) {
		struct queue_entry entry = pop_merge(merger);
		u32 a = merger->nodes[entry.nodes[0]].chain,
		    b = merger->nodes[entry.nodes[1]].chain;
		struct merge merge;

		if (a == b || merger->chains[a].requeued_at > entry.time ||
		    merger->chains[b].requeued_at > entry.time)
			continue;
		merge = find_best_merge(merger, a, b);
		if (merge.gain > MIN_REMAINING_GAIN * entry.gain)
			apply_merge(merger, &merge);
		else
			push_merge(merger, &merge);
	}
}

static void init_merger(struct merger *merger, const struct sp_layout_graph *graph)
{
	struct node *nodes = sp_new_array(nodes, graph->nodes.nr);
	u32 nr_ends = 0;

	*merger = (struct merger){ .graph = graph, .nodes = nodes };
	merger->chains = sp_new_array(merger->chains, graph->nodes.nr);
	merger->adjacent_edges = sp_new_array(merger->adjacent_edges, 2 * graph->edges.nr);
	sp_vec__for_each(edge, &graph->edges) {
		nodes[edge->from].degree++;
		nodes[edge->to].degree++;
	}
	for (u32 id = 0; id < graph->nodes.nr; id++) {
		nr_ends += nodes[id].degree;
		nodes[id].first_edge = nr_ends;
		nodes[id].chain = id;
		nodes[id].next = SP_NO_NODE;
		nodes[id].previous = SP_NO_NODE;
		merger->chains[id] = (struct chain){
			.head = id,
			.tail = id,
			.degree = nodes[id].degree,
			.size = graph->nodes.v[id].size,
			.count = graph->nodes.v[id].count,
		};
	}
	for (u32 id = graph->edges.nr; id--;) {
		merger->adjacent_edges[--nodes[graph->edges.v[id].from].first_edge] = id;
		merger->adjacent_edges[--nodes[graph->edges.v[id].to].first_edge] = id;
	}
}

/* The entry's chain is first, and the others follow by decreasing count per byte. */
static int cmp_chains(const void *left, const void *right, void *arg __maybe_unused)
{
	const struct chain *a = left, *b = right;

	if (!a->head || !b->head)
		return sp_cmp(a->head, b->head);
	return sp_cmp(b->count / b->size, a->count / a->size) ?: sp_cmp(a->head, b->head);
}

void sp_ext_tsp__order_blocks(const struct sp_layout_graph *graph, u32 *order)
{
	u32 nr_chains = 0, nr_ordered = 0, *merged_order;
	struct merger merger;

	for (u32 id = 0; id < graph->nodes.nr; id++)
		order[id] = id;
	if (graph->nodes.nr <= 2)
		return;

	init_merger(&merger, graph);
	merge_chains(&merger, /*require_fall_through=*/true);
	merge_chains(&merger, /*require_fall_through=*/false);
	for (u32 chain = 0; chain < graph->nodes.nr; chain++) {
		if (merger.chains[chain].head != SP_NO_NODE)
			merger.chains[nr_chains++] = merger.chains[chain];
	}
	sp_sort(merger.chains, nr_chains, sizeof(*merger.chains), cmp_chains, NULL);
	merged_order = sp_new_array(merged_order, graph->nodes.nr);
	for (u32 chain = 0; chain < nr_chains; chain++) {
		for_each_node(id, &merger, chain)
			merged_order[nr_ordered++] = id;
	}
	if (sp_ext_tsp__compute_score(graph, merged_order) >=
	    sp_ext_tsp__compute_score(graph, order))
		memcpy(order, merged_order, nr_ordered * sizeof(*order));

	free(merged_order);
	free(merger.nodes);
	free(merger.chains);
	free(merger.adjacent_edges);
	sp_vec__free(&merger.cross_edges);
	sp_vec__free(&merger.queue);
}
