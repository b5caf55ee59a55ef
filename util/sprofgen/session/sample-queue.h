/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Passes samples from the reader to the unwinder, which has its own thread if jobs is above 1.
 *
 * A recording is in time order only between rounds: the mapping that a sample needs can follow it
 * in the file, up to the end of the next round. Until then, the queue delays samples in unsorted
 * batches.
 */
#ifndef __SPROFGEN_SESSION_SAMPLE_QUEUE_H
#define __SPROFGEN_SESSION_SAMPLE_QUEUE_H

#include "util/sprofgen/session/timeline.h"
#include "util/sprofgen/unwind/unwinder.h"

struct sp_sample_queue;

struct sp_sample_queue *sp_sample_queue__new(struct sp_unwinder *unwinder,
					     struct sp_timeline *timeline, unsigned int jobs);
/* Returns once every sample has been unwound. */
void sp_sample_queue__delete(struct sp_sample_queue *queue);

/* Returns space for a sample with at most the given numbers of entries. Fill it, then commit it. */
struct sp_sample *sp_sample_queue__reserve(struct sp_sample_queue *queue, u32 nr_branches,
					   u32 nr_callchain);
void sp_sample_queue__commit(struct sp_sample_queue *queue, struct sp_sample *sample);

/* Call at the end of each round. The timeline is then complete for the round before it. */
void sp_sample_queue__end_round(struct sp_sample_queue *queue);
/* Declares that from now on the timeline is complete for each sample when it is committed. */
void sp_sample_queue__disable_delay(struct sp_sample_queue *queue);
/* Whether so many samples are delayed that a second pass over the input is cheaper. */
bool sp_sample_queue__is_full(const struct sp_sample_queue *queue);

#endif /* __SPROFGEN_SESSION_SAMPLE_QUEUE_H */
