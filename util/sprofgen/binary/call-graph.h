/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The static call graph of a binary, decoded one function at a time on first use. It tells whether
 * a call instruction can have created the frame of a function. It needs neither debug info nor
 * symbols: a function is the code between two entries of sp_insn_cache.function_starts, so a cold
 * fragment is a function that is entered by a tail call. It is not thread-safe.
 */
#ifndef __SPROFGEN_BINARY_CALL_GRAPH_H
#define __SPROFGEN_BINARY_CALL_GRAPH_H

#include "util/sprofgen/binary/plt.h"

/**
 * enum sp_reachability - whether a call can lead to a function without another call
 * @SP_UNREACHABLE: it cannot
 * @SP_MAYBE_REACHABLE: only through an indirect call or jump, whose targets are unknown
 * @SP_REACHABLE: it does, directly or through tail calls, PLT entries and thunks
 *
 * The values start at 1, because 0 means absent in struct sp_map.
 */
enum sp_reachability {
	SP_UNREACHABLE = 1,
	SP_MAYBE_REACHABLE,
	SP_REACHABLE,
};

/**
 * struct sp_branch_insn - a branch instruction of a function
 * @pc: its pc
 * @target: the target of a direct jump within the function, or else SP_PC_NONE
 * @callee: the target of a call or a tail call; NULL if that is unknown
 * @kind: enum sp_insn_kind
 * @size: in bytes
 * @is_tail_call: it is a jump that leaves the function or, if @callee is NULL, may leave it
 */
struct sp_branch_insn {
	u32 pc, target;
	struct sp_call_graph_node *callee;
	u8 kind, size;
	bool is_tail_call;
};

/**
 * struct sp_call_graph_node - a function; owned by its graph, which never moves it
 * @start: its first pc; SP_PC_OUTSIDE for the node that represents all other binaries
 * @end: the pc after its last byte
 * @branches: sorted by pc; see sp_call_graph__decode()
 * @successor: the next function, if the last instruction can fall through to it
 * @is_decoded: @branches and @successor are set
 * @visit_id: the last search that visited it
 */
struct sp_call_graph_node {
	u32 start, end;
	DECLARE_VEC(struct sp_branch_insn) branches;
	struct sp_call_graph_node *successor;
	bool is_decoded;
	u64 visit_id;
};

/**
 * struct sp_call_sites - the calls by which one function can enter another
 * @nr_direct: the number of calls that are %SP_REACHABLE
 * @nr_indirect: the number of indirect calls
 * @pc: one of the @nr_direct calls
 */
struct sp_call_sites {
	u32 nr_direct, nr_indirect;
	u32 pc;
};

/**
 * struct sp_call_graph - the functions that were looked up so far
 * @insn_cache: the instructions; not owned
 * @plt: initialized on first use
 * @outside: the node for every address outside the binary's code
 * @nodes: owns the other nodes
 * @node_by_pc: 1 + an index in @nodes
 * @tail_paths: enum sp_reachability, by the pair of the starts of two functions
 * @edges: enum sp_reachability, by the pair of a call and a pc
 * @call_sites: 1 + an index in @call_site_results, by the pair of the starts of two functions
 * @call_site_results: the results of sp_call_graph__find_call_sites()
 * @call_targets: bitmap of the pcs that a direct call targets; NULL until first used
 * @visit_id: the number of searches so far
 */
struct sp_call_graph {
	struct sp_insn_cache *insn_cache;
	struct sp_plt plt;
	struct sp_call_graph_node outside;
	DECLARE_VEC(struct sp_call_graph_node *) nodes;
	struct sp_map node_by_pc;
	struct sp_map tail_paths;
	struct sp_map edges;
	struct sp_map call_sites;
	DECLARE_VEC(struct sp_call_sites) call_site_results;
	unsigned long *call_targets;
	u64 visit_id;
};

void sp_call_graph__init(struct sp_call_graph *graph, struct sp_insn_cache *insn_cache);
void sp_call_graph__exit(struct sp_call_graph *graph);

/* Return the function that contains @pc, or &@graph->outside. */
struct sp_call_graph_node *sp_call_graph__findnew_node(struct sp_call_graph *graph, u32 pc);
/* Set @node->branches, unless they are set already. */
void sp_call_graph__decode(struct sp_call_graph *graph, struct sp_call_graph_node *node);
/* Return the function that the call or jump at @pc enters, or NULL if that is unknown. */
struct sp_call_graph_node *sp_call_graph__get_callee(struct sp_call_graph *graph, u32 pc);

/* Return whether @from is @to, or continues in it by tail calls. @from is NULL if unknown. */
enum sp_reachability sp_call_graph__check_tail_path(struct sp_call_graph *graph,
						    struct sp_call_graph_node *from,
						    struct sp_call_graph_node *to);

/* Find the calls of @callee in @caller, and in the functions that @caller tail-calls. */
struct sp_call_sites sp_call_graph__find_call_sites(struct sp_call_graph *graph,
						    struct sp_call_graph_node *caller,
						    struct sp_call_graph_node *callee);

/* Return whether some direct call targets @node. The first use scans all of the code. */
bool sp_call_graph__has_direct_caller(struct sp_call_graph *graph,
				      const struct sp_call_graph_node *node);

/* Slow path of sp_call_graph__check_edge(). */
enum sp_reachability sp_call_graph__add_edge(struct sp_call_graph *graph, u32 call, u32 pc);

/* Return whether the instruction at @pc can execute in the frame that the call at @call creates. */
static inline enum sp_reachability sp_call_graph__check_edge(struct sp_call_graph *graph, u32 call,
							     u32 pc)
{
	enum sp_reachability result = sp_map__get(&graph->edges, sp_pack_u32_pair(call, pc));

	return likely(result) ? result : sp_call_graph__add_edge(graph, call, pc);
}

#endif /* __SPROFGEN_BINARY_CALL_GRAPH_H */
