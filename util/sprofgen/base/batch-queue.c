// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/batch-queue.h"

#include "util/sprofgen/base/mem.h"

#define MAX_READY_BATCHES 8

/*
 * The consumer thread. Each thread wakes the other only when the queue is half full, because a
 * wakeup costs as much as consuming a batch.
 */
static void *consume_batches(void *arg)
{
	struct sp_batch_queue *queue = arg;

	mutex_lock(&queue->lock);
	while (queue->nr_ready || !queue->ended) {
		struct sp_batch *batch =
			list_first_entry_or_null(&queue->ready, struct sp_batch, list);

		if (!batch) {
			cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		mutex_unlock(&queue->lock);
		queue->consume(queue, batch);
		mutex_lock(&queue->lock);
		list_move(&batch->list, &queue->free_list);
		if (--queue->nr_ready == MAX_READY_BATCHES / 2)
			cond_signal(&queue->changed);
	}
	mutex_unlock(&queue->lock);
	return NULL;
}

void sp_batch_queue__init(struct sp_batch_queue *queue, bool threaded, sp_batch_consumer_t consume)
{
	*queue = (struct sp_batch_queue){ .consume = consume };
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->free_list);
	mutex_init(&queue->lock);
	cond_init(&queue->changed);
	queue->threaded = threaded && !pthread_create(&queue->thread, NULL, consume_batches, queue);
}

void sp_batch_queue__exit(struct sp_batch_queue *queue)
{
	struct sp_batch *batch, *next;

	if (queue->threaded) {
		mutex_lock(&queue->lock);
		queue->ended = true;
		cond_signal(&queue->changed);
		mutex_unlock(&queue->lock);
		pthread_join(queue->thread, NULL);
	}
	list_for_each_entry_safe(batch, next, &queue->free_list, list)
		free(batch);
	cond_destroy(&queue->changed);
	mutex_destroy(&queue->lock);
}

struct sp_batch *sp_batch_queue__get_batch(struct sp_batch_queue *queue)
{
	struct sp_batch *batch;

	mutex_lock(&queue->lock);
	batch = list_first_entry_or_null(&queue->free_list, struct sp_batch, list);
	if (batch)
		list_del(&batch->list);
	mutex_unlock(&queue->lock);
	if (!batch)
		batch = sp_realloc(NULL, 1, sizeof(*batch));
	batch->size = 0;
	return batch;
}

void sp_batch_queue__submit(struct sp_batch_queue *queue, struct sp_batch *batch)
{
	if (!queue->threaded) {
		queue->consume(queue, batch);
		list_add(&batch->list, &queue->free_list);
		return;
	}
	mutex_lock(&queue->lock);
	while (queue->nr_ready == MAX_READY_BATCHES)
		cond_wait(&queue->changed, &queue->lock);
	list_add_tail(&batch->list, &queue->ready);
	if (++queue->nr_ready == MAX_READY_BATCHES / 2)
		cond_signal(&queue->changed);
	mutex_unlock(&queue->lock);
}
