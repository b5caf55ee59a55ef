// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/missing-frames.h"

struct edge {
	u64 key;	 /* the pair of its source, a call or a function, and the pc of the jump */
	u32 to;	/* name of the target function */
};

DEFINE_VEC(edges, struct edge);

struct vertex {
	u32 generation;	/* of the search that last visited it */
	u32 position;  /* 1-based index in the chain, or 0 if it is not in the chain */
	const struct edge *via;
	u32 from;
};

struct sp_tail_call_graph {
	struct edges calls, jumps;
	bool *is_jump_target;  /* by name */
	u32 nr_names;
};

struct sp_missing_frame_inferrer {
	const struct sp_tail_call_graph *graph;
	struct vertex *vertices; /* by name; vertex 0 represents @call */
	u32 generation, call;
	DECLARE_VEC(u32) queue, chain;
	struct sp_map cache;  /* maps (call, function) to 1 + an index in @results */
	DECLARE_VEC(u32) results;
};

static void sort_edges(struct edges *edges)
{
	size_t nr_kept = 0;

	sp_vec__sort_by(edges, to);
	sp_vec__sort_by(edges, key);
	sp_vec__for_each(edge, edges) {
		if (!nr_kept || edge->key != edges->v[nr_kept - 1].key ||
		    edge->to != edges->v[nr_kept - 1].to)
			edges->v[nr_kept++] = *edge;
	}
	edges->nr = nr_kept;
}

struct sp_tail_call_graph *sp_tail_call_graph__new(const struct sp_program *program,
						   const struct sp_counts *counts)
{
	struct sp_tail_call_graph *graph = sp_new_array(graph, 1);

	graph->nr_names = sp_string_pool__id_limit(&program->names);
	graph->is_jump_target = sp_new_array(graph->is_jump_target, graph->nr_names);
	sp_vec__for_each(range, &counts->ranges) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(program->insn_cache, range->from);
		bool is_jump = kind == SP_INSN_JUMP || kind == SP_INSN_JUMP_INDIRECT;
		u32 from, to;

		if (!range->weight || !(is_jump || sp_insn_kind__is_call(kind)))
			continue;
		from = sp_functions__find_name(&program->functions, range->from);
		to = sp_functions__find_name(&program->functions, range->to);
		if (from && to && !is_jump) {
			sp_vec__push(&graph->calls,
				     { .key = sp_pack_u32_pair(range->from, SP_PC_NONE),
				       .to = to });
		} else if (from && to && from != to) {
			sp_vec__push(&graph->jumps,
				     { .key = sp_pack_u32_pair(from, range->from), .to = to });
			graph->is_jump_target[to] = true;
		}
	}
	sort_edges(&graph->calls);
	sort_edges(&graph->jumps);
	return graph;
}

void sp_tail_call_graph__delete(struct sp_tail_call_graph *graph)
{
	if (!graph)
		return;
	sp_vec__free(&graph->calls);
	sp_vec__free(&graph->jumps);
	free(graph->is_jump_target);
	free(graph);
}

struct sp_missing_frame_inferrer *
sp_missing_frame_inferrer__new(const struct sp_tail_call_graph *graph)
{
	struct sp_missing_frame_inferrer *inferrer = sp_new_array(inferrer, 1);

	inferrer->graph = graph;
	inferrer->vertices = sp_new_array(inferrer->vertices, graph->nr_names);
	sp_vec__push(&inferrer->results, SP_PC_NONE);
	return inferrer;
}

void sp_missing_frame_inferrer__delete(struct sp_missing_frame_inferrer *inferrer)
{
	if (!inferrer)
		return;
	sp_vec__free(&inferrer->queue);
	sp_vec__free(&inferrer->chain);
	sp_vec__free(&inferrer->results);
	sp_map__exit(&inferrer->cache);
	free(inferrer->vertices);
	free(inferrer);
}

static struct edges get_edges_from(const struct sp_missing_frame_inferrer *inferrer, u32 vertex)
{
	const struct edges *all = vertex ? &inferrer->graph->jumps : &inferrer->graph->calls;
	u32 source = vertex ?: inferrer->call;
	size_t first = sp_vec__lower_bound(all, key, sp_pack_u32_pair(source, 0)), end = first;

	while (end < all->nr && sp_u32_pair__first(all->v[end].key) == source)
		end++;
	return (struct edges){ .v = end > first ? all->v + first : NULL, .nr = end - first };
}

/* Store the vertices of a shortest chain to @goal in @inferrer->chain, last first. */
static bool find_chain(struct sp_missing_frame_inferrer *inferrer, u32 goal)
{
	struct vertex *vertices = inferrer->vertices;
	u32 generation = ++inferrer->generation;

	inferrer->queue.nr = 0;
	sp_vec__push(&inferrer->queue, 0);
	for (size_t i = 0; i < inferrer->queue.nr && vertices[goal].generation != generation; i++) {
		u32 from = inferrer->queue.v[i];
		struct edges edges = get_edges_from(inferrer, from);

		sp_vec__for_each(edge, &edges) {
			struct vertex *to = &vertices[edge->to];

			if (to->generation == generation)
				continue;
			*to = (struct vertex){ .generation = generation,
					       .via = edge,
					       .from = from };
			sp_vec__push(&inferrer->queue, edge->to);
		}
	}
	inferrer->chain.nr = 0;
	for (u32 vertex = goal; vertex && vertices[goal].generation == generation;
	     vertex = vertices[vertex].from)
		sp_vec__push(&inferrer->chain, vertex);
	return inferrer->chain.nr;
}

/* Return whether a path that leaves the chain at @start, at @position, rejoins it later. */
static bool has_alternative_path(struct sp_missing_frame_inferrer *inferrer, u32 start,
				 u32 position)
{
	inferrer->queue.nr = 0;
	sp_vec__push(&inferrer->queue, start);
	while (inferrer->queue.nr) {
		struct edges edges =
			get_edges_from(inferrer, inferrer->queue.v[--inferrer->queue.nr]);

		sp_vec__for_each(edge, &edges) {
			struct vertex *to = &inferrer->vertices[edge->to];

			if (to->generation != inferrer->generation) {
				to->generation = inferrer->generation;
				to->position = 0;
				sp_vec__push(&inferrer->queue, edge->to);
			} else if (to->position > position && to->via != edge) {
				return true;
			}
		}
	}
	return false;
}

/* Cycles are not alternative paths. Unlike counting paths, this takes linear time. */
static bool is_chain_unique(struct sp_missing_frame_inferrer *inferrer)
{
	size_t nr = inferrer->chain.nr;

	inferrer->generation++;
	for (size_t i = 0; i < nr; i++) {
		inferrer->vertices[inferrer->chain.v[i]].generation = inferrer->generation;
		inferrer->vertices[inferrer->chain.v[i]].position = nr - i;
	}
	for (size_t position = 0; position < nr; position++) {
		if (has_alternative_path(inferrer, position ? inferrer->chain.v[nr - position] : 0,
					 position))
			return false;
	}
	return true;
}

static size_t infer_jumps(struct sp_missing_frame_inferrer *inferrer, u32 call, u32 function)
{
	size_t index = inferrer->results.nr;

	inferrer->call = call;
	/* No frame is missing if @call was observed to reach @function directly. */
	if (!find_chain(inferrer, function) || inferrer->chain.nr == 1 ||
	    !is_chain_unique(inferrer))
		return 0;
	for (size_t i = inferrer->chain.nr - 1; i--;)
		sp_vec__push(
			&inferrer->results,
			sp_u32_pair__second(inferrer->vertices[inferrer->chain.v[i]].via->key));
	sp_vec__push(&inferrer->results, SP_PC_NONE);
	return index;
}

const u32 *sp_missing_frame_inferrer__find(struct sp_missing_frame_inferrer *inferrer, u32 call,
					   u32 function)
{
	u64 *cached;

	if (!inferrer->graph->is_jump_target[function])
		return inferrer->results.v;
	cached = sp_map__findnew(&inferrer->cache, sp_pack_u32_pair(call, function));
	if (!*cached)
		*cached = 1 + infer_jumps(inferrer, call, function);
	return inferrer->results.v + *cached - 1;
}
