// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/binary/call-graph.h"

#include <linux/bitmap.h>

/* A function that reaches more functions than this by tail calls may reach any. */
#define MAX_TAIL_CALLEES 256
#define X86_CALL_OPCODE 0xe8

/**
 * struct tail_callees - the functions that can execute in one frame
 * @nodes: a function and its transitive tail callees
 * @nr: length of @nodes
 * @is_incomplete: some tail callee is unknown
 */
struct tail_callees {
	struct sp_call_graph_node *nodes[MAX_TAIL_CALLEES];
	u32 nr;
	bool is_incomplete;
};

void sp_call_graph__init(struct sp_call_graph *graph, struct sp_insn_cache *insn_cache)
{
	*graph = (struct sp_call_graph){
		.insn_cache = insn_cache,
		.outside = { .start = SP_PC_OUTSIDE, .end = SP_PC_OUTSIDE, .is_decoded = true },
	};
}

void sp_call_graph__exit(struct sp_call_graph *graph)
{
	sp_vec__for_each(node, &graph->nodes) {
		sp_vec__free(&(*node)->branches);
		free(*node);
	}
	sp_vec__free(&graph->nodes);
	sp_plt__exit(&graph->plt);
	sp_map__exit(&graph->node_by_pc);
	sp_map__exit(&graph->tail_paths);
	sp_map__exit(&graph->edges);
	sp_map__exit(&graph->call_sites);
	sp_vec__free(&graph->call_site_results);
	free(graph->call_targets);
}

/* Return the last function start from @first to @pc, or @first if there is none. */
static u32 find_function_start(const struct sp_insn_cache *cache, u32 first, u32 pc)
{
	while (pc > first && !sp_insn_cache__starts_function(cache, pc)) {
		if (cache->function_starts[pc / BITS_PER_LONG])
			pc--;
		else
			pc -= pc % BITS_PER_LONG + 1;
	}
	return max(pc, first);
}

struct sp_call_graph_node *sp_call_graph__findnew_node(struct sp_call_graph *graph, u32 pc)
{
	const struct sp_insn_cache *cache = graph->insn_cache;
	const struct sp_code_range *section;
	u64 id;
	u32 start;

	if (pc < SP_PC_FIRST)
		return &graph->outside;
	id = sp_map__get(&graph->node_by_pc, pc);
	if (id)
		return graph->nodes.v[id - 1];
	section = sp_vec__find_le(&cache->image->text, pc, pc);
	if (!section || pc - section->pc >= section->size)
		return &graph->outside;

	start = find_function_start(cache, section->pc, pc);
	id = sp_map__get(&graph->node_by_pc, start);
	if (!id) {
		struct sp_call_graph_node *node = sp_new_array(node, 1);

		node->start = start;
		node->end =
			find_next_bit(cache->function_starts, section->pc + section->size, pc + 1);
		sp_vec__push(&graph->nodes, node);
		id = graph->nodes.nr;
		*sp_map__findnew(&graph->node_by_pc, start) = id;
	}
	*sp_map__findnew(&graph->node_by_pc, pc) = id;
	return graph->nodes.v[id - 1];
}

struct sp_call_graph_node *sp_call_graph__get_callee(struct sp_call_graph *graph, u32 pc)
{
	struct sp_insn_cache *cache = graph->insn_cache;
	struct sp_call_graph_node *callee;
	struct sp_plt_entry entry;
	u32 target;

	if (pc < SP_PC_FIRST || !sp_insn_kind__is_direct(sp_insn_cache__get_kind(cache, pc)))
		return NULL;
	target = sp_insn_cache__get_target(cache, pc);
	callee = sp_call_graph__findnew_node(graph, target);
	if (callee != &graph->outside)
		return callee;

	if (!graph->plt.insn_cache)
		sp_plt__init(&graph->plt, cache);
	entry = sp_plt__find(&graph->plt, target);
	if (!entry.jump || entry.is_ifunc)
		return NULL;
	return sp_call_graph__findnew_node(graph, entry.function);
}

/* Return whether an indirect jump through @table implements a switch statement of @node. */
static bool is_switch_table(const struct sp_image *image, const struct sp_call_graph_node *node,
			    const struct sp_jump_table *table)
{
	struct sp_cursor cursor;
	u32 pc;

	/* A table of function pointers has absolute addresses. */
	if (table->entry_size != sizeof(u64))
		return table->entry_size;
	if (!table->address)
		return false;
	cursor = sp_cursor__from_bytes(sp_image__get_bytes_at(image, table->address));
	pc = sp_image__address_to_pc(image, sp_cursor__read_le(&cursor, sizeof(u64)));
	return pc > node->start && pc < node->end;
}

/* Clear is_tail_call for the indirect jumps of @node that go through a jump table. */
static void mark_switches(struct sp_insn_cache *cache, struct sp_call_graph_node *node)
{
	struct sp_branch_insn *branch = node->branches.v;
	struct sp_jump_table_scan scan = {};

	for (u32 pc = node->start; pc < node->end; pc = sp_insn_cache__get_next_pc(cache, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(cache, pc);
		u32 size = sp_insn_cache__get_size(cache, pc);

		if (!size)
			continue;
		cache->arch->scan_jump_table(sp_insn_cache__get_bytes(cache, pc).data, size,
					     cache->image->base + pc, &scan);
		if (kind < SP_INSN_COND)
			continue;
		if (kind == SP_INSN_JUMP_INDIRECT &&
		    is_switch_table(cache->image, node, &scan.table))
			branch->is_tail_call = false;
		scan.table.entry_size = 0;
		branch++;
	}
}

static struct sp_branch_insn decode_branch(struct sp_call_graph *graph,
					   const struct sp_call_graph_node *node, u32 pc)
{
	struct sp_insn_cache *cache = graph->insn_cache;
	struct sp_branch_insn branch = {
		.pc = pc,
		.kind = sp_insn_cache__get_kind(cache, pc),
		.size = sp_insn_cache__get_size(cache, pc),
	};

	if (branch.kind == SP_INSN_COND || branch.kind == SP_INSN_JUMP) {
		u32 target = sp_insn_cache__get_target(cache, pc);

		if (target >= node->start && target < node->end) {
			branch.target = target;
			return branch;
		}
	}
	branch.is_tail_call = branch.kind < SP_INSN_RETURN;
	branch.callee = sp_call_graph__get_callee(graph, pc);
	return branch;
}

void sp_call_graph__decode(struct sp_call_graph *graph, struct sp_call_graph_node *node)
{
	struct sp_insn_cache *cache = graph->insn_cache;
	bool has_indirect_jump = false, falls_through = true;

	if (node->is_decoded)
		return;
	node->is_decoded = true;
	for (u32 pc = node->start; pc < node->end; pc = sp_insn_cache__get_next_pc(cache, pc)) {
		enum sp_insn_kind kind = sp_insn_cache__get_kind(cache, pc);

		if (kind >= SP_INSN_COND) {
			sp_vec__push(&node->branches, decode_branch(graph, node, pc));
			has_indirect_jump |= kind == SP_INSN_JUMP_INDIRECT;
			falls_through = kind == SP_INSN_COND;
		} else if (!falls_through) {
			falls_through = sp_insn_cache__get_class(cache, pc) != SP_CLASS_PADDING;
		}
	}
	if (has_indirect_jump)
		mark_switches(cache, node);
	/* In assembly, each label can be a symbol. */
	if (falls_through)
		node->successor = sp_call_graph__findnew_node(graph, node->end);
}

static void add_tail_callee(const struct sp_call_graph *graph, struct tail_callees *callees,
			    struct sp_call_graph_node *node)
{
	if (node && node->visit_id == graph->visit_id)
		return;
	if (!node || callees->nr == MAX_TAIL_CALLEES) {
		callees->is_incomplete = true;
		return;
	}
	node->visit_id = graph->visit_id;
	callees->nodes[callees->nr++] = node;
}

/* Fill @callees for the frame of @root, and give its nodes the current visit_id. */
static void find_tail_callees(struct sp_call_graph *graph, struct sp_call_graph_node *root,
			      struct tail_callees *callees)
{
	graph->visit_id++;
	callees->nr = 0;
	callees->is_incomplete = false;
	add_tail_callee(graph, callees, root);
	for (u32 i = 0; i < callees->nr; i++) {
		struct sp_call_graph_node *node = callees->nodes[i];

		sp_call_graph__decode(graph, node);
		if (node->successor)
			add_tail_callee(graph, callees, node->successor);
		sp_vec__for_each(branch, &node->branches) {
			if (branch->is_tail_call)
				add_tail_callee(graph, callees, branch->callee);
		}
	}
}

/*
 * A cold fragment that is entered only through a jump table or as a landing pad is the target of no
 * direct jump. Return whether @node is one, by its jump into the middle of a visited function.
 */
static bool is_fragment_of_visited(struct sp_call_graph *graph, struct sp_call_graph_node *node)
{
	sp_call_graph__decode(graph, node);
	sp_vec__for_each(branch, &node->branches) {
		const struct sp_call_graph_node *callee = branch->callee;
		u32 target;

		if (!branch->is_tail_call || !callee || callee->visit_id != graph->visit_id)
			continue;
		target = sp_insn_cache__get_target(graph->insn_cache, branch->pc);
		if (target > callee->start && target < callee->end)
			return true;
	}
	return false;
}

enum sp_reachability sp_call_graph__check_tail_path(struct sp_call_graph *graph,
						    struct sp_call_graph_node *from,
						    struct sp_call_graph_node *to)
{
	struct tail_callees callees;
	u64 *result;

	if (!from)
		return SP_MAYBE_REACHABLE;
	if (from == to)
		return SP_REACHABLE;
	result = sp_map__findnew(&graph->tail_paths, sp_pack_u32_pair(from->start, to->start));
	if (*result)
		return *result;

	find_tail_callees(graph, from, &callees);
	if (to->visit_id == graph->visit_id || is_fragment_of_visited(graph, to))
		*result = SP_REACHABLE;
	/* A kernel retargets direct calls at run time, such as static calls. */
	else if (callees.is_incomplete || graph->insn_cache->image->patches.self_modifying)
		*result = SP_MAYBE_REACHABLE;
	else
		*result = SP_UNREACHABLE;
	return *result;
}

struct sp_call_sites sp_call_graph__find_call_sites(struct sp_call_graph *graph,
						    struct sp_call_graph_node *caller,
						    struct sp_call_graph_node *callee)
{
	struct sp_call_sites sites = {};
	struct tail_callees callers;
	u64 *id =
		sp_map__findnew(&graph->call_sites, sp_pack_u32_pair(caller->start, callee->start));

	if (*id)
		return graph->call_site_results.v[*id - 1];
	find_tail_callees(graph, caller, &callers);
	for (u32 i = 0; i < callers.nr; i++) {
		sp_vec__for_each(branch, &callers.nodes[i]->branches) {
			if (!sp_insn_kind__is_call(branch->kind))
				continue;
			if (!branch->callee) {
				sites.nr_indirect++;
			} else if (sp_call_graph__check_tail_path(graph, branch->callee, callee) ==
				   SP_REACHABLE) {
				sites.nr_direct++;
				sites.pc = branch->pc;
			}
		}
	}
	sp_vec__push(&graph->call_site_results, sites);
	*id = graph->call_site_results.nr;
	return sites;
}

/*
 * Try to decode a call at each possible offset of @section, which is far faster than decoding every
 * instruction. Bytes that only resemble a call rarely target the start of a function.
 */
static void scan_call_targets(struct sp_call_graph *graph, const struct sp_code_range *section)
{
	const struct sp_image *image = graph->insn_cache->image;
	const struct sp_arch *arch = graph->insn_cache->arch;
	const u8 *start = image->file.data + section->offset, *end = start + section->size;

	for (const u8 *code = start; code < end; code += arch->min_insn_size) {
		struct sp_insn insn;
		u64 address;

		if (image->machine == EM_X86_64)
			code = memchr(code, X86_CALL_OPCODE, end - code);
		if (!code)
			break;
		if (!arch->decode(code, end - code, &insn) || insn.kind != SP_INSN_CALL)
			continue;
		address = image->base + section->pc + (code - start) + insn.displacement;
		__set_bit(sp_image__address_to_pc(image, address), graph->call_targets);
	}
}

bool sp_call_graph__has_direct_caller(struct sp_call_graph *graph,
				      const struct sp_call_graph_node *node)
{
	const struct sp_image *image = graph->insn_cache->image;

	if (node == &graph->outside)
		return false;
	if (!graph->call_targets) {
		graph->call_targets =
			sp_new_array(graph->call_targets, BITS_TO_LONGS(image->pc_limit));
		sp_vec__for_each(section, &image->text)
			scan_call_targets(graph, section);
	}
	return test_bit(node->start, graph->call_targets);
}

enum sp_reachability sp_call_graph__add_edge(struct sp_call_graph *graph, u32 call, u32 pc)
{
	struct sp_call_graph_node *callee = sp_call_graph__get_callee(graph, call);
	struct sp_call_graph_node *node = sp_call_graph__findnew_node(graph, pc);
	enum sp_reachability result = sp_call_graph__check_tail_path(graph, callee, node);

	*sp_map__findnew(&graph->edges, sp_pack_u32_pair(call, pc)) = result;
	return result;
}
