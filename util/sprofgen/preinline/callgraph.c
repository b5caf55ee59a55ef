// SPDX-License-Identifier: GPL-2.0
/*
 * Tarjan's algorithm finds the strongly connected components, callees first. Each is then sorted
 * topologically along its maximum spanning tree. Vertex ids are the ranks of names, so ties are
 * broken by name.
 */
#include "util/sprofgen/preinline/callgraph.h"

#include "util/sprofgen/base/sort.h"

struct edge {
	u64 key;	 /* (caller, callee) */
	u64 weight;
	bool in_tree;
};

struct vertex {
	u32 name;
	u32 first, end; /* the range of its edges */
	u32 next;  /* the next edge for the depth-first search */
	u32 dfs_number, low_link;
	u32 component;  /* 0 while it is on the stack */
	u32 set_parent; /* in the union-find of the spanning tree */
	u32 nr_callers; /* in the spanning tree, not yet ordered */
	bool queued;
};

struct sorter {
	struct sp_callgraph *graph;
	struct vertex *vertices;
	DECLARE_VEC(struct edge) edges;
	DECLARE_VEC(u32) stack, path, members;
	DECLARE_VEC(struct {
		u64 key;
		u32 edge;
	}) edges_by_weight;
};

static u32 get_caller(const struct edge *edge)
{
	return sp_u32_pair__first(edge->key);
}

static u32 get_callee(const struct edge *edge)
{
	return sp_u32_pair__second(edge->key);
}

static u32 find_set_root(struct vertex *vertices, u32 id)
{
	while (vertices[id].set_parent != id) {
		vertices[id].set_parent = vertices[vertices[id].set_parent].set_parent;
		id = vertices[id].set_parent;
	}
	return id;
}

static void build_spanning_tree(struct sorter *sorter)
{
	struct vertex *vertices = sorter->vertices;

	sorter->edges_by_weight.nr = 0;
	sp_vec__for_each(id, &sorter->members) {
		for (u32 i = vertices[*id].first; i < vertices[*id].end; i++) {
			u32 callee = get_callee(&sorter->edges.v[i]);

			if (vertices[callee].component == vertices[*id].component)
				sp_vec__push(&sorter->edges_by_weight,
					     { ~sorter->edges.v[i].weight, i });
		}
	}
	sp_vec__sort_by(&sorter->edges_by_weight, key);
	sp_vec__for_each(entry, &sorter->edges_by_weight) {
		struct edge *edge = &sorter->edges.v[entry->edge];
		u32 from = find_set_root(vertices, get_caller(edge));
		u32 to = find_set_root(vertices, get_callee(edge));

		edge->in_tree = from != to;
		vertices[to].set_parent = from;
		if (edge->in_tree)
			vertices[get_callee(edge)].nr_callers++;
	}
}

static void enqueue_if_ready(struct sorter *sorter, u32 id)
{
	if (!sorter->vertices[id].nr_callers && !sorter->vertices[id].queued) {
		sorter->vertices[id].queued = true;
		sp_vec__push(&sorter->members, id);
	}
}

static void order_members(struct sorter *sorter)
{
	build_spanning_tree(sorter);
	sorter->members.nr = 0;
	sp_vec__for_each(entry, &sorter->edges_by_weight)
		enqueue_if_ready(sorter, get_caller(&sorter->edges.v[entry->edge]));
	for (size_t index = 0; index < sorter->members.nr; index++) {
		const struct vertex *vertex = &sorter->vertices[sorter->members.v[index]];

		for (u32 i = vertex->first; i < vertex->end; i++) {
			u32 callee = get_callee(&sorter->edges.v[i]);

			if (sorter->edges.v[i].in_tree && !--sorter->vertices[callee].nr_callers)
				enqueue_if_ready(sorter, callee);
		}
	}
}

/* Pops the component of @head, and appends it to the order, which is reversed at the end. */
static void close_component(struct sorter *sorter, u32 head)
{
	u32 id;

	sorter->members.nr = 0;
	do {
		id = sorter->stack.v[--sorter->stack.nr];
		sorter->vertices[id].component = sorter->vertices[head].dfs_number;
		sorter->vertices[id].set_parent = id;
		sp_vec__push(&sorter->members, id);
	} while (id != head);
	if (sorter->members.nr > 1)
		order_members(sorter);
	while (head && sorter->members.nr)
		sp_vec__push(&sorter->graph->order,
			     sorter->vertices[sorter->members.v[--sorter->members.nr]].name);
}

static void find_components(struct sorter *sorter)
{
	struct vertex *vertices = sorter->vertices;
	u32 dfs_number = 0;

	sp_vec__push(&sorter->path, 0);
	while (sorter->path.nr) {
		u32 id = sorter->path.v[sorter->path.nr - 1], callee;
		struct vertex *vertex = &vertices[id];

		if (!vertex->dfs_number) {
			vertex->dfs_number = ++dfs_number;
			vertex->low_link = dfs_number;
			vertex->next = vertex->first;
			sp_vec__push(&sorter->stack, id);
		}
		if (vertex->next == vertex->end) {
			sorter->path.nr--;
			if (vertex->low_link == vertex->dfs_number)
				close_component(sorter, id);
			continue;
		}
		/* A tree edge is visited again after its subtree, to update the low link. */
		callee = get_callee(&sorter->edges.v[vertex->next]);
		if (!vertices[callee].dfs_number) {
			sp_vec__push(&sorter->path, callee);
			continue;
		}
		if (!vertices[callee].component)
			vertex->low_link = min(vertex->low_link, vertices[callee].low_link);
		vertex->next++;
	}
}

void sp_callgraph__sort(struct sp_callgraph *graph, const struct sp_string_pool *names,
			u64 cold_threshold)
{
	struct sorter sorter = { .graph = graph };
	u32 *ranks = sp_string_pool__get_ranks(names), *order;

	sp_deferred_adder__flush(&graph->adder);
	sorter.vertices = sp_new_array(sorter.vertices, sp_string_pool__id_limit(names));
	sp_map__for_each(call, &graph->weights) {
		u32 caller = sp_u32_pair__first(call->key);
		u32 callee = sp_u32_pair__second(call->key);

		sorter.vertices[ranks[callee]].name = callee;
		if (caller && cold_threshold && call->value <= cold_threshold)
			continue;
		sp_vec__push(&sorter.edges, {
			.key = sp_pack_u32_pair(ranks[caller], ranks[callee]),
			.weight = call->value,
		});
	}
	sp_vec__sort_by(&sorter.edges, key);
	for (u32 i = sorter.edges.nr; i--;) {
		struct vertex *caller = &sorter.vertices[get_caller(&sorter.edges.v[i])];

		caller->first = i;
		caller->end = caller->end ?: i + 1;
	}
	find_components(&sorter);

	order = graph->order.v;
	for (size_t i = 0, j = graph->order.nr; i + 1 < j; i++) {
		u32 name = order[i];

		order[i] = order[--j];
		order[j] = name;
	}
	free(ranks);
	free(sorter.vertices);
	sp_vec__free(&sorter.edges);
	sp_vec__free(&sorter.stack);
	sp_vec__free(&sorter.path);
	sp_vec__free(&sorter.members);
	sp_vec__free(&sorter.edges_by_weight);
}

void sp_callgraph__exit(struct sp_callgraph *graph)
{
	sp_map__exit(&graph->weights);
	sp_vec__free(&graph->order);
}
