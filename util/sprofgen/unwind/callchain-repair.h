/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the callers of a sample consistent with its branch stack or IP, and with the instructions.
 * A callchain can be captured late (see alignment.h), and a frame-pointer walk skips the caller of
 * each function that has not linked a frame. Callers are restored where that is unambiguous.
 * Otherwise the stack is truncated, so that no function is nested under a call that cannot reach
 * it.
 *
 * The result for a sample does not depend on other samples, so counts still merge by addition.
 */
#ifndef __SPROFGEN_UNWIND_CALLCHAIN_REPAIR_H
#define __SPROFGEN_UNWIND_CALLCHAIN_REPAIR_H

#include "util/sprofgen/unwind/context-unwinder.h"
#include "util/sprofgen/unwind/decoded-sample.h"

struct sp_callchain_repairer;

struct sp_callchain_repairer *sp_callchain_repairer__new(void);
void sp_callchain_repairer__delete(struct sp_callchain_repairer *repairer);

/**
 * sp_callchain_repairer__repair_branch_sample() - repair a sample that has a branch stack
 * @repairer: holds the call graph of each binary
 * @decoded: its callers are updated, and the repairs are counted in its statistics
 * @ops: the operation for each of its branches, newest first
 * @nr_ops: length of @ops
 *
 * Return: the number of @ops whose stack is known. It is less than @nr_ops if an exception or
 * longjmp() discarded frames.
 */
u32 sp_callchain_repairer__repair_branch_sample(struct sp_callchain_repairer *repairer,
						struct sp_decoded_sample *decoded,
						const struct sp_stack_op *ops, u32 nr_ops);

/* Repair the callers of @decoded, a sample at @ip that has no branch stack. */
void sp_callchain_repairer__repair_ip_sample(struct sp_callchain_repairer *repairer,
					     struct sp_decoded_sample *decoded, u32 ip);

#endif /* __SPROFGEN_UNWIND_CALLCHAIN_REPAIR_H */
