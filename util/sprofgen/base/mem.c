// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/base/mem.h"

#include <internal/lib.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/sprofgen/base/message.h"

#define FIRST_BLOCK_SIZE 4096UL
#define MAX_BLOCK_SHIFT 12UL

/* With its dynamic threshold, malloc() would retain the memory that growing tables free. */
void sp_mem__init(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, SP_HUGE_PAGE / 2);
#endif
}

void sp_mem__trim(void)
{
#ifdef M_TRIM_THRESHOLD
	malloc_trim(0);
#endif
}

static void *check_allocation(void *ptr)
{
	if (!ptr) {
		sp_print_error(
			"out of memory. To keep no contexts, use --ignore-stack-samples");
		_exit(1);
	}
	return ptr;
}

void *sp_calloc(size_t nr, size_t size)
{
	return check_allocation(calloc(nr ?: 1, size));
}

void *sp_realloc(void *ptr, size_t nr, size_t size)
{
	return check_allocation(reallocarray(ptr, nr ?: 1, size));
}

char *sp_strdup(const char *text)
{
	return check_allocation(strdup(text));
}

char *sp_asprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return check_allocation(text);
}

/* Page faults and TLB misses are a third of the time on tables of millions of entries. */
static void *advise_huge_pages(void *ptr, size_t size)
{
	size_t page_offset = (uintptr_t)ptr % page_size;

	if (size >= 2 * SP_HUGE_PAGE)
		madvise(ptr - page_offset, size + page_offset, MADV_HUGEPAGE);
	return ptr;
}

/*
 * A page that is read before it is written faults twice, and the second fault interrupts all other
 * threads.
 */
void sp_populate_pages(void *start, size_t size)
{
	/* The store leaves the value unchanged. clang removes an atomic OR with 0. */
	for (size_t offset = 0; offset < size; offset += page_size)
		__sync_val_compare_and_swap((u8 *)start + offset, 0, 0);
}

void *sp_calloc_dense(size_t nr, size_t size)
{
	return advise_huge_pages(sp_calloc(nr, size), nr * size);
}

void *sp_calloc_table(size_t nr, size_t size)
{
	void *table = sp_calloc_dense(nr, size);

	sp_populate_pages(table, nr * size);
	return table;
}

void sp_release_pages(void *start, size_t size)
{
	size_t padding = -(uintptr_t)start % page_size;

	if (size > padding)
		madvise(start + padding, (size - padding) / page_size * page_size, MADV_DONTNEED);
}

void *sp_vec__grow(void *v, size_t *cap, size_t min_cap, size_t size)
{
	*cap = max(min_cap, 2 * *cap + 4);
	return advise_huge_pages(sp_realloc(v, *cap, size), *cap * size);
}

void *sp_arena__alloc(struct sp_arena *arena, size_t size)
{
	size = PERF_ALIGN(size, 8);
	if (size > arena->remaining || !arena->next) {
		size_t block_size = FIRST_BLOCK_SIZE << min(arena->blocks.nr, MAX_BLOCK_SHIFT);

		arena->remaining = max(size, block_size);
		arena->next = sp_calloc_dense(1, arena->remaining);
		sp_vec__push(&arena->blocks, arena->next);
	}
	arena->next += size;
	arena->remaining -= size;
	return arena->next - size;
}

void sp_arena__take_blocks(struct sp_arena *arena, struct sp_arena *other)
{
	sp_vec__for_each(block, &other->blocks)
		sp_vec__push(&arena->blocks, *block);
	other->blocks.nr = 0;
	sp_arena__exit(other);
}

void sp_arena__exit(struct sp_arena *arena)
{
	sp_vec__for_each(block, &arena->blocks)
		free(*block);
	free(arena->blocks.v);
	memset(arena, 0, sizeof(*arena));
}
