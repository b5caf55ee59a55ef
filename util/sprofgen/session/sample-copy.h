/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the fields that unwinding needs from perf's sample, which is valid only in a callback. */
#ifndef __SPROFGEN_SESSION_SAMPLE_COPY_H
#define __SPROFGEN_SESSION_SAMPLE_COPY_H

#include "util/sprofgen/session/sample-queue.h"

struct machine;
struct perf_sample;

/**
 * struct sp_sample_copier - The state for copying the samples of one recording.
 * @config: Selects the fields and branch entries to keep.
 * @queue: Receives the copies.
 * @nr_wrong_path: The number of speculative branch entries that were removed.
 */
struct sp_sample_copier {
	const struct sp_unwind_config *config;
	struct sp_sample_queue *queue;
	u64 nr_wrong_path;
};

/**
 * sp_sample_copier__copy() - Add a copy of @sample to the queue.
 * @copier: The copier.
 * @sample: The sample to copy.
 * @machine: perf's state at @sample, for DWARF unwinding.
 * @flags: The enum sp_sample_flags of the sample's event.
 * @time: The timestamp at which to resolve addresses, or SP_TIME_NOW.
 *
 * Return: SP_KEPT, or the reason why @sample was not queued.
 */
enum sp_drop_reason sp_sample_copier__copy(struct sp_sample_copier *copier,
					   struct perf_sample *sample, struct machine *machine,
					   u32 flags, u64 time);

#endif /* __SPROFGEN_SESSION_SAMPLE_COPY_H */
