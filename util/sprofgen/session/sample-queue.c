// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/sample-queue.h"

#include "util/sprofgen/base/batch-queue.h"

/* Limits on the number of delayed batches. The first is lower, as a file may have no rounds. */
#define MAX_DELAYED_IN_FIRST_ROUND 8
#define MAX_DELAYED 100

struct sp_sample_queue {
	struct sp_unwinder *unwinder;
	struct sp_timeline *timeline;
	struct sp_batch_queue batches;

	/* Only the reader's thread uses these fields. */
	struct sp_batch *current;
	struct list_head delayed; /* tagged with the round in which they were filled */
	size_t nr_delayed;
	u64 round;
	bool in_order;
};

#define for_each_sample(sample, batch)                         \
	for (struct sp_sample *sample = (void *)(batch)->data; \
	     (void *)sample < sp_batch__end(batch); sample = sp_sample__next(sample))

static void unwind_batch(struct sp_batch_queue *batches, const struct sp_batch *batch)
{
	struct sp_unwinder *unwinder =
		container_of(batches, struct sp_sample_queue, batches)->unwinder;

	for_each_sample(sample, batch) sp_unwinder__add(unwinder, sample);
}

static void resolve_spaces(struct sp_sample_queue *queue, struct sp_sample *sample)
{
	sample->kernel = sp_timeline__find_kernel_space(queue->timeline, sample->lookup_time);
	sample->space = sp_timeline__find_space(queue->timeline, sample->pid, sample->lookup_time);
}

/* Passes the batches that were filled before @round to the unwinder. */
static void submit_delayed_batches(struct sp_sample_queue *queue, u64 round)
{
	struct sp_batch *batch, *next;

	list_for_each_entry_safe(batch, next, &queue->delayed, list) {
		if (batch->tag >= round)
			break;
		list_del(&batch->list);
		queue->nr_delayed--;
		for_each_sample(sample, batch) resolve_spaces(queue, sample);
		sp_batch_queue__submit(&queue->batches, batch);
	}
}

static void start_batch(struct sp_sample_queue *queue)
{
	struct sp_batch *batch = queue->current;

	if (batch && queue->in_order) {
		sp_batch_queue__submit(&queue->batches, batch);
	} else if (batch) {
		batch->tag = queue->round;
		list_add_tail(&batch->list, &queue->delayed);
		queue->nr_delayed++;
	}
	queue->current = sp_batch_queue__get_batch(&queue->batches);
}

struct sp_sample_queue *sp_sample_queue__new(struct sp_unwinder *unwinder,
					     struct sp_timeline *timeline, unsigned int jobs)
{
	struct sp_sample_queue *queue = sp_new_array(queue, 1);

	queue->unwinder = unwinder;
	queue->timeline = timeline;
	INIT_LIST_HEAD(&queue->delayed);
	sp_batch_queue__init(&queue->batches, jobs > 1, unwind_batch);
	start_batch(queue);
	return queue;
}

void sp_sample_queue__delete(struct sp_sample_queue *queue)
{
	sp_sample_queue__disable_delay(queue);
	sp_batch_queue__submit(&queue->batches, queue->current);
	sp_batch_queue__exit(&queue->batches);
	free(queue);
}

struct sp_sample *sp_sample_queue__reserve(struct sp_sample_queue *queue, u32 nr_branches,
					   u32 nr_callchain)
{
	size_t size = sizeof(struct sp_sample) + nr_branches * sizeof(struct sp_branch) +
		      nr_callchain * sizeof(u64);

	if (queue->current->size + size > SP_BATCH_SIZE)
		start_batch(queue);
	return sp_batch__reserve(queue->current, size);
}

void sp_sample_queue__commit(struct sp_sample_queue *queue, struct sp_sample *sample)
{
	if (queue->in_order)
		resolve_spaces(queue, sample);
	queue->current->size = (void *)sp_sample__next(sample) - (void *)queue->current->data;
}

void sp_sample_queue__end_round(struct sp_sample_queue *queue)
{
	submit_delayed_batches(queue, queue->round++);
}

void sp_sample_queue__disable_delay(struct sp_sample_queue *queue)
{
	if (queue->in_order)
		return;
	start_batch(queue);
	submit_delayed_batches(queue, UINT64_MAX);
	queue->in_order = true;
}

bool sp_sample_queue__is_full(const struct sp_sample_queue *queue)
{
	return queue->nr_delayed > (queue->round ? MAX_DELAYED : MAX_DELAYED_IN_FIRST_ROUND);
}
