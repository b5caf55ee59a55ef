// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/return-path.h"

/* Costs are in taken branches. A longer path than this is too long to be the skid of a sample. */
#define MAX_COST 16
#define NO_PATH (MAX_COST + 1)
/* A call that starts and returns on the path: the call, its return, and the callee's branches. */
#define COMPLETE_CALL_COST 3
/* The targets of an indirect jump are not decoded, so it reaches every pc at this cost. */
#define INDIRECT_JUMP_COST 3
/* Nothing shows that an indirect call leads to the function, so a direct call is preferred. */
#define INDIRECT_CALL_PENALTY 3

/* These limit the time of a search in generated code, and in code without function boundaries. */
#define MAX_BRANCHES 16384
#define MAX_VISITS 4096

/**
 * struct search - the state of one branch-and-bound search
 * @cache: holds the exit costs
 * @graph: the binary
 * @function: the function that returned
 * @best: the shortest path so far
 * @calls: the current path, outermost first
 * @nr_visits: the number of calls that were examined
 */
struct search {
	struct sp_return_paths *cache;
	struct sp_call_graph *graph;
	struct sp_call_graph_node *function;
	struct sp_return_path best;
	u32 calls[SP_MAX_RETURNED_CALLS];
	u32 nr_visits;
};

/**
 * struct distances - the costs of reaching one goal within a function
 * @node: the function
 * @goal: a pc in @node, or SP_PC_NONE for any return
 * @costs: by branch index, the cost from that branch; the extra last entry is %NO_PATH
 */
struct distances {
	const struct sp_call_graph_node *node;
	u32 goal;
	u8 *costs;
};

/* Return the cost from @pc, given that the next branch from there on has @index. */
static u32 get_cost(const struct distances *distances, u32 pc, size_t index)
{
	const struct sp_call_graph_node *node = distances->node;
	u32 last = index < node->branches.nr ? node->branches.v[index].pc : node->end;

	return pc <= distances->goal && distances->goal <= last ? 0 : distances->costs[index];
}

static u32 get_fall_through_cost(const struct distances *distances, size_t index)
{
	const struct sp_branch_insn *branch = &distances->node->branches.v[index];

	return get_cost(distances, branch->pc + branch->size, index + 1);
}

static u32 compute_branch_cost(const struct distances *distances, size_t index)
{
	const struct sp_branch_insn *branch = &distances->node->branches.v[index];
	u32 cost = NO_PATH;

	if (sp_insn_kind__is_call(branch->kind))
		return COMPLETE_CALL_COST + get_fall_through_cost(distances, index);
	if (branch->kind == SP_INSN_RETURN)
		return distances->goal ? NO_PATH : 1;
	if (branch->kind == SP_INSN_JUMP_INDIRECT)
		return INDIRECT_JUMP_COST;

	if (branch->target) {
		size_t next = sp_vec__lower_bound(&distances->node->branches, pc, branch->target);

		cost = 1 + get_cost(distances, branch->target, next);
	} else if (!distances->goal) {
		cost = COMPLETE_CALL_COST;
	}
	if (branch->kind == SP_INSN_COND)
		cost = min(cost, get_fall_through_cost(distances, index));
	return cost;
}

/* Store in @result, for each branch of @node, the cost from the next instruction to @goal. */
static void compute_costs(const struct sp_call_graph_node *node, u32 goal, u8 *result)
{
	size_t nr = node->branches.nr;
	struct distances distances = { .node = node, .goal = goal, .costs = sp_calloc(nr + 1, 1) };
	bool changed = true;

	/*
	 * Bellman-Ford. Each pass resolves one more backward jump, so MAX_COST bounds the passes.
	 */
	memset(distances.costs, NO_PATH, nr + 1);
	while (changed) {
		changed = false;
		for (size_t i = nr; i--;) {
			u32 cost = compute_branch_cost(&distances, i);

			if (cost < distances.costs[i]) {
				distances.costs[i] = cost;
				changed = true;
			}
		}
	}
	for (size_t i = 0; i < nr; i++)
		result[i] = get_fall_through_cost(&distances, i);
	free(distances.costs);
}

/* Return the index in @cache->exit_costs of the first branch of @node. */
static size_t findnew_exit_costs(struct sp_return_paths *cache,
				 const struct sp_call_graph_node *node)
{
	u64 *id = sp_map__findnew(&cache->exit_cost_ids, node->start);

	if (!*id) {
		*id = 1 + cache->exit_costs.nr;
		compute_costs(node, SP_PC_NONE,
			      sp_vec__extend(&cache->exit_costs, node->branches.nr));
	}
	return *id - 1;
}

/* The innermost call of the current path, which has @nr_calls calls, can enter the function. */
static void add_path(struct search *search, u32 nr_calls, u32 cost)
{
	struct sp_return_path *best = &search->best;
	struct sp_return_path path = { .cost = cost, .nr_calls = nr_calls };

	for (u32 i = 0; i < nr_calls; i++)
		path.calls[i] = search->calls[nr_calls - 1 - i];
	if (cost < best->cost || (cost == best->cost && !best->nr_calls))
		*best = path;
	else if (cost == best->cost && memcmp(path.calls, best->calls, sizeof(path.calls)))
		best->is_ambiguous = true;
}

static void visit_callee(struct search *search, struct sp_call_graph_node *node, u32 depth,
			 u32 cost);

/*
 * Examine the call @branch, which returns at @cost from the goal, as call number @depth of the
 * path. If @descend is false, test whether it enters the function. If true, search its callee.
 */
static void visit_call(struct search *search, const struct sp_branch_insn *branch, u32 depth,
		       u32 cost, bool descend)
{
	bool is_match;

	/* The return of the function is one more branch. */
	if (cost + 1 > search->best.cost || search->nr_visits++ > MAX_VISITS)
		return;
	search->calls[depth] = branch->pc;
	is_match = sp_call_graph__check_tail_path(search->graph, branch->callee,
						  search->function) == SP_REACHABLE;
	if (descend) {
		if (!is_match && branch->callee && depth + 1 < SP_MAX_RETURNED_CALLS)
			visit_callee(search, branch->callee, depth + 1, cost);
	} else if (is_match) {
		add_path(search, depth + 1, cost + 1);
	} else if (!branch->callee) {
		add_path(search, depth + 1, cost + 1 + INDIRECT_CALL_PENALTY);
	}
}

/* Search the calls of @node, whose return is at @cost from the goal. */
static void visit_callee(struct search *search, struct sp_call_graph_node *node, u32 depth,
			 u32 cost)
{
	size_t first;

	if (cost + 2 > search->best.cost || search->nr_visits++ > MAX_VISITS)
		return;
	sp_call_graph__decode(search->graph, node);
	if (node->branches.nr > MAX_BRANCHES)
		return;
	first = findnew_exit_costs(search->cache, node);
	/* The first pass finds the short paths, which bound the second. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < node->branches.nr; i++) {
			const struct sp_branch_insn *branch = &node->branches.v[i];

			if (sp_insn_kind__is_call(branch->kind))
				visit_call(search, branch, depth,
					   cost + search->cache->exit_costs.v[first + i], pass);
			else if (pass && branch->callee)
				visit_callee(search, branch->callee, depth, cost + 1);
		}
	}
}

static struct sp_return_path search_path(struct sp_return_paths *cache, struct sp_call_graph *graph,
					 struct sp_call_graph_node *function, u32 goal)
{
	struct sp_call_graph_node *node = sp_call_graph__findnew_node(graph, goal);
	struct search search = {
		.cache = cache,
		.graph = graph,
		.function = function,
		.best.cost = MAX_COST,
	};
	u8 *costs;

	sp_call_graph__decode(graph, node);
	if (node->branches.nr > MAX_BRANCHES)
		return search.best;
	costs = sp_calloc(node->branches.nr + 1, 1);
	compute_costs(node, goal, costs);
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < node->branches.nr; i++) {
			if (sp_insn_kind__is_call(node->branches.v[i].kind))
				visit_call(&search, &node->branches.v[i], 0, costs[i], pass);
		}
	}
	free(costs);
	/*
	 * An indirect call can also have entered an unknown function, which then called @function.
	 * That is unlikely only if no direct call of @function exists.
	 */
	if (search.best.nr_calls && !sp_call_graph__get_callee(graph, search.best.calls[0]) &&
	    sp_call_graph__has_direct_caller(graph, function))
		search.best.is_ambiguous = true;
	return search.best;
}

struct sp_return_path sp_return_paths__find(struct sp_return_paths *cache,
					    struct sp_call_graph *graph,
					    struct sp_call_graph_node *function, u32 pc)
{
	u64 *id = sp_map__findnew(&cache->path_ids, sp_pack_u32_pair(function->start, pc));

	if (!*id) {
		sp_vec__push(&cache->paths, search_path(cache, graph, function, pc));
		*id = cache->paths.nr;
	}
	return cache->paths.v[*id - 1];
}

void sp_return_paths__exit(struct sp_return_paths *cache)
{
	sp_vec__free(&cache->paths);
	sp_map__exit(&cache->path_ids);
	sp_vec__free(&cache->exit_costs);
	sp_map__exit(&cache->exit_cost_ids);
}
