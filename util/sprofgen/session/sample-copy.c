// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/sample-copy.h"

#include "util/branch.h"
#include "util/callchain.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/thread.h"
#include "util/unwind.h"

/* The maximum number of frames from a stack dump, which has at most 64 KiB. */
#define MAX_UNWOUND 1024
/* This is minutes of cycles per sample, and millions of such periods still add up in 64 bits. */
#define MAX_PERIOD ((u64)1 << 40)

/* The fast path. Returns false if an entry may need filtering, which is rare. */
static bool copy_plain_branches(struct sp_sample *to, const struct branch_entry *entries, u32 nr)
{
	for (u32 i = 0; i < nr; i++) {
		if (unlikely(entries[i].flags.spec == PERF_BR_SPEC_WRONG_PATH || !entries[i].from))
			return false;
		memcpy(&to->branches[i], &entries[i], sizeof(to->branches[i]));
	}
	to->nr_branches = nr;
	to->mispredicted = 0;
	return true;
}

static void copy_branches(struct sp_sample_copier *copier, struct sp_sample *to,
			  struct perf_sample *from, u32 nr)
{
	const struct branch_entry *entries = perf_sample__branch_entries(from);
	u64 mispredicted = 0;
	u32 nr_kept = 0;

	if (copier->config->ignore_mispredicts && copy_plain_branches(to, entries, nr))
		return;
	for (u32 i = 0; i < nr; i++) {
		/* AMD also records speculative branches that did not retire. */
		if (unlikely(entries[i].flags.spec == PERF_BR_SPEC_WRONG_PATH) &&
		    copier->config->policy->filter_branch_entries) {
			copier->nr_wrong_path++;
			continue;
		}
		/* A user-space trace stops at each interrupt, and resumes at the same address. */
		if (unlikely(!entries[i].from) && i + 1 < nr && !entries[i + 1].to &&
		    entries[i + 1].from == entries[i].to &&
		    copier->config->policy->filter_branch_entries) {
			i++;
			continue;
		}
		if (nr_kept < 64)
			mispredicted |= (u64)entries[i].flags.mispred << nr_kept;
		to->branches[nr_kept++] =
			(struct sp_branch){ .from = entries[i].from, .to = entries[i].to };
	}
	to->nr_branches = nr_kept;
	to->mispredicted = copier->config->ignore_mispredicts ? 0 : mispredicted;
}

static void copy_callchain(struct sp_sample *to, const struct ip_callchain *from, u32 nr)
{
	u64 *callchain = sp_sample__callchain(to);
	u32 nr_kept = 0;

	for (u32 i = 0; i < nr; i++) {
		callchain[nr_kept] = from->ips[i];
		nr_kept += from->ips[i] < PERF_CONTEXT_MAX;
	}
	to->nr_callchain = nr_kept;
}

struct unwind_state {
	struct sp_sample *sample;
	bool is_caller;
};

static int add_unwound_frame(struct unwind_entry *entry, void *arg)
{
	struct unwind_state *state = arg;

	/* perf's unwinder subtracts 1 from each return address. */
	sp_sample__callchain(state->sample)[state->sample->nr_callchain++] =
		state->is_caller ? entry->ip + 1 : entry->ip;
	state->is_caller = true;
	return 0;
}

static void unwind_stack(struct sp_sample *to, struct perf_sample *from, struct machine *machine,
			 int max_depth)
{
	struct unwind_state state = { .sample = to };
	struct thread *thread;

	if (!from->user_regs || !from->user_regs->regs || !from->user_stack.size)
		return;
	thread = machine__findnew_thread(machine, from->pid, from->tid);
	if (thread)
		unwind__get_entries(add_unwound_frame, &state, thread, from, max_depth,
				    /*best_effort=*/true);
	thread__put(thread);
}

enum sp_drop_reason sp_sample_copier__copy(struct sp_sample_copier *copier,
					   struct perf_sample *sample, struct machine *machine,
					   u32 flags, u64 time)
{
	const struct sp_unwind_config *config = copier->config;
	u32 nr_branches = 0, nr_callchain = 0, nr_unwound = 0;
	struct sp_sample *copy;

	if (!(flags & (SP_SAMPLE_IP_ONLY | SP_SAMPLE_BRANCH_MISS))) {
		if (!sample->branch_stack || !sample->branch_stack->nr)
			return SP_DROP_NO_BRANCH_STACK;
		nr_branches = min_t(u64, sample->branch_stack->nr, SP_MAX_BRANCHES);
	}
	/* llvm-profgen drops a sample based on its leaf even when it ignores the callers. */
	if (config->ignore_stacks && !config->policy->drop_prolog_epilog)
		flags &= ~(SP_SAMPLE_CALLCHAIN | SP_SAMPLE_UNWOUND);
	if ((flags & SP_SAMPLE_CALLCHAIN) && sample->callchain)
		nr_callchain = min_t(u64, sample->callchain->nr, SP_MAX_CALLCHAIN - MAX_UNWOUND);
	if (flags & SP_SAMPLE_UNWOUND)
		nr_unwound = MAX_UNWOUND;

	copy = sp_sample_queue__reserve(copier->queue, nr_branches, nr_callchain + nr_unwound);
	copy->lookup_time = time;
	/* perf sets all bits of the time if the event does not record it. */
	copy->time = sample->time == UINT64_MAX ? 0 : sample->time;
	copy->ip = sample->ip;
	copy->period = clamp(sample->period, (u64)1, MAX_PERIOD);
	if (config->policy->ignore_periods && !(flags & SP_SAMPLE_BRANCH_MISS))
		copy->period = 1;
	copy->pid = sample->pid;
	copy->flags = flags;
	copy_branches(copier, copy, sample, nr_branches);
	if (nr_branches && !copy->nr_branches)
		return SP_DROP_NO_BRANCH_STACK;
	copy_callchain(copy, sample->callchain, nr_callchain);
	if (nr_unwound)
		unwind_stack(copy, sample, machine, nr_unwound);
	sp_sample_queue__commit(copier->queue, copy);
	return SP_KEPT;
}
