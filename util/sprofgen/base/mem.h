/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocation, growable arrays and arenas.
 *
 * No function here fails: a conversion that is out of memory cannot finish, so the process prints a
 * message and exits with status 1. No data is lost, because an output replaces an existing file
 * only when it is complete.
 */
#ifndef __SPROFGEN_BASE_MEM_H
#define __SPROFGEN_BASE_MEM_H

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/types.h>
#include <stdlib.h>
#include <string.h>

#define SP_HUGE_PAGE (2UL << 20)

/* Configures malloc(). Call once, before any other function here. */
void sp_mem__init(void);
/* Returns freed memory to the kernel. Call before a stage that allocates much. */
void sp_mem__trim(void);

void *sp_calloc(size_t nr, size_t size);
void *sp_realloc(void *ptr, size_t nr, size_t size);
char *sp_strdup(const char *text);
char *sp_asprintf(const char *fmt, ...) __printf(1, 2);
/* Like sp_calloc(), with huge pages, for an array that is written throughout. */
void *sp_calloc_dense(size_t nr, size_t size);
/* Like sp_calloc_dense(), with all pages populated, for a table that is read before any write. */
void *sp_calloc_table(size_t nr, size_t size);
void sp_populate_pages(void *start, size_t size);

/* Returns the whole pages within @size bytes at @start to the kernel, ahead of free(). */
void sp_release_pages(void *start, size_t size);

#define sp_new_array(ptr, nr) ((typeof(ptr))sp_calloc(nr, sizeof(*(ptr))))

/*
 * A growable array of @nr elements at @v. It is empty when zero-initialized, and growing it
 * invalidates pointers to its elements.
 */
#define DECLARE_VEC(...)                 \
	struct {                         \
		typeof(__VA_ARGS__) (*v);\
		size_t nr, cap;          \
	}

/* Defines struct @name as a growable array, which functions can take as a parameter. */
#define DEFINE_VEC(name, ...)            \
	struct name {                    \
		typeof(__VA_ARGS__) (*v);\
		size_t nr, cap;          \
	}

void *sp_vec__grow(void *v, size_t *cap, size_t min_cap, size_t size);

/* Ensures capacity for a total of @n elements. */
#define sp_vec__reserve(vec, n)                                                                \
	({                                                                                     \
		typeof(vec) __reserve_vec = (vec);                                             \
		size_t __min_cap = (n);                                                        \
											\
		if (unlikely(__min_cap > __reserve_vec->cap))                                  \
			__reserve_vec->v = sp_vec__grow(__reserve_vec->v, &__reserve_vec->cap, \
							__min_cap, sizeof(*__reserve_vec->v)); \
	})

/* Appends @n uninitialized elements and returns the first. */
#define sp_vec__extend(vec, n)                                     \
	({                                                         \
		typeof(vec) __extend_vec = (vec);                  \
		size_t __old_nr = __extend_vec->nr, __n = (n);     \
								\
		sp_vec__reserve(__extend_vec, __old_nr + __n + 1); \
		__extend_vec->nr = __old_nr + __n;                 \
		__extend_vec->v + __old_nr;                        \
	})

#define sp_vec__push(vec, ...)                          \
	({                                              \
		typeof(*(vec)->v) __item = __VA_ARGS__; \
							\
		*sp_vec__extend(vec, 1) = __item;       \
	})

/* Returns element @index, first appending zeroed elements up to it. */
#define sp_vec__get_or_grow(vec, index)                                   \
	({                                                                \
		typeof(vec) __grow_vec = (vec);                           \
		size_t __index = (index);                                 \
									\
		if (unlikely(__index >= __grow_vec->nr)) {                \
			size_t __nr_added = __index + 1 - __grow_vec->nr; \
									\
			memset(sp_vec__extend(__grow_vec, __nr_added), 0, \
			       __nr_added * sizeof(*__grow_vec->v));      \
		}                                                         \
		__grow_vec->v + __index;                                  \
	})

#define sp_vec__free(vec)                                   \
	({                                                  \
		typeof(vec) __free_vec = (vec);             \
							\
		free(__free_vec->v);                        \
		memset(__free_vec, 0, sizeof(*__free_vec)); \
	})

#define sp_vec__for_each(pos, vec) \
	for (typeof(*(vec)->v) (*pos) = (vec)->v; (size_t)(pos - (vec)->v) < (vec)->nr; pos++)

/* A bump allocator for objects that are freed together. It is empty when zero-initialized. */
struct sp_arena {
	DECLARE_VEC(void *) blocks;
	char *next;
	size_t remaining;
};

/* Returns zeroed memory, aligned to 8 bytes. */
void *sp_arena__alloc(struct sp_arena *arena, size_t size);
/* Moves ownership of the objects of @other to @arena, and leaves @other empty. */
void sp_arena__take_blocks(struct sp_arena *arena, struct sp_arena *other);
void sp_arena__exit(struct sp_arena *arena);

#endif /* __SPROFGEN_BASE_MEM_H */
