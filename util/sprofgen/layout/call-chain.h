/* SPDX-License-Identifier: GPL-2.0 */
/* Orders functions by call-chain clustering (C3), as described by Ottoni and Maher. */
#ifndef __SPROFGEN_LAYOUT_CALL_CHAIN_H
#define __SPROFGEN_LAYOUT_CALL_CHAIN_H

#include "util/sprofgen/layout/graph.h"

/**
 * sp_call_chain__order_functions() - place each function soon after its most frequent caller
 * @graph: a node's count is the bytes that the function executes, and its size that of its hot
 *	code. There is at most one edge for each pair of caller and callee
 * @order: receives each node index once
 */
void sp_call_chain__order_functions(const struct sp_layout_graph *graph, u32 *order);

#endif /* __SPROFGEN_LAYOUT_CALL_CHAIN_H */
