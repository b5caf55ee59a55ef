// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/unwind/context-unwinder.h"

/**
 * struct stack - the call stack that is being unwound
 * @counts: the counts that the context IDs belong to
 * @depth: the number of frames
 * @nr_resolved: the number of frames whose context is valid; can exceed @depth
 * @frames: from 1, outermost first. A call below SP_PC_FIRST truncates the context
 *
 * Popped frames keep their contexts, also from one sample to the next, so pushing the same calls
 * again needs no hash lookup.
 */
struct stack {
	struct sp_counts *counts;
	u32 depth;
	u32 nr_resolved;
	struct frame {
		u32 call, context;
	} frames[SP_MAX_STACK + 1];
};

struct sp_context_unwinder {
	struct sp_batch *batch;
	struct sp_batch_queue queue;
	struct sp_deferred_adder adder;
	struct stack stack;
};

static void stack__reset(struct stack *stack, struct sp_counts *counts)
{
	if (stack->counts != counts)
		stack->nr_resolved = 0;
	stack->counts = counts;
	stack->depth = 0;
}

static void stack__push(struct stack *stack, u32 call)
{
	struct frame *frame = &stack->frames[++stack->depth];

	if (frame->call != call) {
		frame->call = call;
		stack->nr_resolved = min(stack->nr_resolved, stack->depth - 1);
	}
}

static __always_inline u32 stack__get_context(struct stack *stack)
{
	while (stack->nr_resolved < stack->depth) {
		struct frame *frame = &stack->frames[++stack->nr_resolved];

		if (frame->call < SP_PC_FIRST)
			frame->context = 0;
		else
			frame->context = sp_counts__findnew_context(stack->counts,
								    frame[-1].context, frame->call);
	}
	return stack->frames[stack->depth].context;
}

static void process_request(struct sp_context_unwinder *unwinder,
			    const struct sp_unwind_request *request)
{
	struct stack *stack = &unwinder->stack;
	struct sp_counts *counts = request->counts;

	stack__reset(stack, counts);
	for (u32 i = request->nr_callers; i--;)
		stack__push(stack, sp_unwind_request__callers(request)[i]);
	if (request->ip) {
		u64 key = sp_context_key(stack__get_context(stack), request->ip);

		if (key != sp_context_key(0, SP_PC_OUTSIDE))
			sp_deferred_adder__add(&unwinder->adder, &counts->ip_counts, key,
					       request->weight);
	}
	for (u32 i = 0; i < request->nr_ops; i++) {
		struct sp_stack_op op = request->ops[i];
		u32 context;

		/* Whether a call is popped is unpredictable, so do not branch on it. */
		if (op.kind == SP_STACK_OP_PUSH)
			stack__push(stack, op.call);
		else
			stack->depth -= op.kind == SP_STACK_OP_POP &&
					stack->frames[stack->depth].call == op.call;
		context = op.range ? stack__get_context(stack) : 0;
		if (context)
			sp_deferred_adder__add(&unwinder->adder, &counts->context_counts,
					       sp_context_key(context, op.range), request->weight);
	}
}

static size_t get_request_size(u32 nr_ops, u32 nr_callers)
{
	return sizeof(struct sp_unwind_request) + nr_ops * sizeof(struct sp_stack_op) +
	       PERF_ALIGN(nr_callers * sizeof(u32), sizeof(u64));
}

static void process_batch(struct sp_batch_queue *queue, const struct sp_batch *batch)
{
	for (const struct sp_unwind_request *request = (void *)batch->data;
	     (void *)request < sp_batch__end(batch);
	     request = (void *)request + get_request_size(request->nr_ops, request->nr_callers))
		process_request(container_of(queue, struct sp_context_unwinder, queue), request);
}

struct sp_context_unwinder *sp_context_unwinder__new(bool threaded)
{
	struct sp_context_unwinder *unwinder = sp_new_array(unwinder, 1);

	sp_batch_queue__init(&unwinder->queue, threaded, process_batch);
	unwinder->batch = sp_batch_queue__get_batch(&unwinder->queue);
	return unwinder;
}

void sp_context_unwinder__delete(struct sp_context_unwinder *unwinder)
{
	sp_batch_queue__submit(&unwinder->queue, unwinder->batch);
	sp_batch_queue__exit(&unwinder->queue);
	sp_deferred_adder__flush(&unwinder->adder);
	free(unwinder);
}

struct sp_unwind_request *sp_context_unwinder__reserve(struct sp_context_unwinder *unwinder,
						       u32 nr_ops, u32 nr_callers)
{
	size_t size = get_request_size(nr_ops, nr_callers);

	if (unwinder->batch->size + size > SP_BATCH_SIZE) {
		sp_batch_queue__submit(&unwinder->queue, unwinder->batch);
		unwinder->batch = sp_batch_queue__get_batch(&unwinder->queue);
	}
	return sp_batch__reserve(unwinder->batch, size);
}

void sp_context_unwinder__commit(struct sp_context_unwinder *unwinder,
				 const struct sp_unwind_request *request)
{
	unwinder->batch->size += get_request_size(request->nr_ops, request->nr_callers);
}
