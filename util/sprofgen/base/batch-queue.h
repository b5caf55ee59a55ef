/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded FIFO of batches of records, from one producer to one consumer. The consumer can run on
 * its own thread. Only the producer calls the functions declared here.
 */
#ifndef __SPROFGEN_BASE_BATCH_QUEUE_H
#define __SPROFGEN_BASE_BATCH_QUEUE_H

#include <linux/list.h>
#include <linux/types.h>

#include "util/mutex.h"

/* In bytes. A batch is small enough to stay in the cache from the producer to the consumer. */
#define SP_BATCH_SIZE (160 * 1024)

/**
 * struct sp_batch - A block of variable-size records.
 * @list: Links the batch into the queue. The producer may use it until it submits the batch.
 * @tag: A value for the producer's own use.
 * @size: The number of bytes of @data that are in use.
 * @data: The records.
 */
struct sp_batch {
	struct list_head list;
	u64 tag;
	size_t size;
	u64 data[SP_BATCH_SIZE / sizeof(u64)];
};

struct sp_batch_queue;
typedef void (*sp_batch_consumer_t)(struct sp_batch_queue *queue, const struct sp_batch *batch);

/* All fields are private. @lock protects those that follow it. */
struct sp_batch_queue {
	sp_batch_consumer_t consume;
	bool threaded;
	pthread_t thread;

	struct mutex lock;
	struct cond changed;
	struct list_head ready, free_list;
	size_t nr_ready;
	bool ended;
};

/* Unless @threaded, sp_batch_queue__submit() calls @consume directly. */
void sp_batch_queue__init(struct sp_batch_queue *queue, bool threaded, sp_batch_consumer_t consume);
/* Waits until all batches are consumed. The producer must have submitted every batch it got. */
void sp_batch_queue__exit(struct sp_batch_queue *queue);

/* Returns an empty batch, which the caller owns until it submits it. */
struct sp_batch *sp_batch_queue__get_batch(struct sp_batch_queue *queue);
/* Passes @batch to the consumer. Blocks while the queue is full. */
void sp_batch_queue__submit(struct sp_batch_queue *queue, struct sp_batch *batch);

static inline void *sp_batch__end(const struct sp_batch *batch)
{
	return (void *)batch->data + batch->size;
}

/*
 * Returns the address for the next record, of at most @size bytes. The batch is still in the
 * consumer's cache, so each store would stall; this also prefetches @size later bytes for writing.
 */
static __always_inline void *sp_batch__reserve(struct sp_batch *batch, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 64)
		__builtin_prefetch(sp_batch__end(batch) + 4096 + offset, 1);
	return sp_batch__end(batch);
}

#endif /* __SPROFGEN_BASE_BATCH_QUEUE_H */
