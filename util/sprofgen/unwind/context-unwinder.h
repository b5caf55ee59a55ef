/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The second half of the virtual unwinder. It undoes calls and returns on a stack, and counts each
 * range in the context in which it was executed. On a large program this takes as long as decoding
 * the samples, so it can run on its own thread. Until it is deleted, it has exclusive access to the
 * members contexts, context_index, context_counts and ip_counts of the counts in its requests.
 */
#ifndef __SPROFGEN_UNWIND_CONTEXT_UNWINDER_H
#define __SPROFGEN_UNWIND_CONTEXT_UNWINDER_H

#include "util/sprofgen/base/batch-queue.h"
#include "util/sprofgen/counts/counts.h"
#include "util/sprofgen/unwind/sample.h"

/**
 * enum sp_stack_op_kind - how to undo one branch
 * @SP_STACK_OP_NONE: a jump does not change the stack
 * @SP_STACK_OP_PUSH: undo a return by pushing the call that it returned from
 * @SP_STACK_OP_POP: undo a call by popping it, if it is the innermost one
 */
enum sp_stack_op_kind {
	SP_STACK_OP_NONE,
	SP_STACK_OP_PUSH,
	SP_STACK_OP_POP,
};

/**
 * struct sp_stack_op - one entry of a branch stack
 * @call: pc of the call to push or pop
 * @range: ID of the range to count under the resulting stack, or 0
 * @kind: enum sp_stack_op_kind
 */
struct sp_stack_op {
	u32 call;
	u32 range : 30;
	u32 kind : 2;
};

/**
 * struct sp_unwind_request - one sample; the pcs of its callers follow @ops, innermost first
 * @counts: receives the counts; not owned
 * @weight: added to each count
 * @nr_ops: length of @ops
 * @nr_callers: length of sp_unwind_request__callers()
 * @ip: the IP of a sample without branches, or else SP_PC_NONE
 * @ops: newest first
 */
struct sp_unwind_request {
	struct sp_counts *counts;
	u64 weight;
	u16 nr_ops, nr_callers;
	u32 ip;
	struct sp_stack_op ops[];
};

static inline u32 *sp_unwind_request__callers(const struct sp_unwind_request *request)
{
	return (u32 *)(request->ops + request->nr_ops);
}

struct sp_context_unwinder;

struct sp_context_unwinder *sp_context_unwinder__new(bool threaded);
/* Process all committed requests, and free @unwinder. The counts are complete only after this. */
void sp_context_unwinder__delete(struct sp_context_unwinder *unwinder);

/* Return space for a request with at most @nr_ops and @nr_callers. Fill it, then commit it. */
struct sp_unwind_request *sp_context_unwinder__reserve(struct sp_context_unwinder *unwinder,
						       u32 nr_ops, u32 nr_callers);
void sp_context_unwinder__commit(struct sp_context_unwinder *unwinder,
				 const struct sp_unwind_request *request);

#endif /* __SPROFGEN_UNWIND_CONTEXT_UNWINDER_H */
