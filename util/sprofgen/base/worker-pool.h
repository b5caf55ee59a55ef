/* SPDX-License-Identifier: GPL-2.0 */
/* Runs independent tasks in parallel. */
#ifndef __SPROFGEN_BASE_WORKER_POOL_H
#define __SPROFGEN_BASE_WORKER_POOL_H

#include <stddef.h>

/**
 * sp_worker_pool__run() - Run tasks in parallel, and wait for all of them.
 * @nr_workers: The maximum number of threads, including the calling thread.
 * @nr_tasks: The number of tasks.
 * @run: Called once for each @task below @nr_tasks. Concurrent calls have different @worker
 *       numbers, below @nr_workers.
 * @arg: Passed to @run.
 */
void sp_worker_pool__run(unsigned int nr_workers, size_t nr_tasks,
			 void (*run)(void *arg, size_t task, unsigned int worker), void *arg);

#endif /* __SPROFGEN_BASE_WORKER_POOL_H */
