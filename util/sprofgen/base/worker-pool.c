// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/worker-pool.h"

#include <pthread.h>

#include "util/sprofgen/base/mem.h"

struct worker_pool {
	void (*run)(void *arg, size_t task, unsigned int worker);
	void *arg;
	size_t nr_tasks, next_task;
	unsigned int next_worker;
};

static void *run_tasks(void *arg)
{
	struct worker_pool *pool = arg;
	unsigned int worker = __atomic_fetch_add(&pool->next_worker, 1, __ATOMIC_RELAXED);
	size_t task;

	while ((task = __atomic_fetch_add(&pool->next_task, 1, __ATOMIC_RELAXED)) < pool->nr_tasks)
		pool->run(pool->arg, task, worker);
	return NULL;
}

void sp_worker_pool__run(unsigned int nr_workers, size_t nr_tasks,
			 void (*run)(void *arg, size_t task, unsigned int worker), void *arg)
{
	struct worker_pool pool = { .run = run, .arg = arg, .nr_tasks = nr_tasks };
	size_t nr_threads = min_t(size_t, nr_workers, nr_tasks), nr_started = 0;
	pthread_t *threads = sp_new_array(threads, nr_threads);

	/* If a thread cannot be created, the other threads run all tasks. */
	while (nr_started + 1 < nr_threads &&
	       !pthread_create(&threads[nr_started], NULL, run_tasks, &pool))
		nr_started++;
	run_tasks(&pool);
	while (nr_started--)
		pthread_join(threads[nr_started], NULL);
	free(threads);
}
