/* SPDX-License-Identifier: GPL-2.0 */
/* C23 keywords in terms of GNU C11, which is the newest dialect that sparse 0.6.4 parses. */
#include <assert.h>
#include <stdalign.h>
#include <stdbool.h>

#undef static_assert
#define static_assert(condition, ...) _Static_assert(condition, "" __VA_ARGS__)
#define auto __auto_type
#define nullptr ((void *)0)
#define thread_local _Thread_local
/* sparse cannot parse GCC's <stdckdint.h>. */
#define _STDCKDINT_H
#define ckd_add(result, a, b) __builtin_add_overflow(a, b, result)
#define ckd_sub(result, a, b) __builtin_sub_overflow(a, b, result)
#define ckd_mul(result, a, b) __builtin_mul_overflow(a, b, result)
/* The comma operator drops the qualifiers. */
#define typeof_unqual(expression) typeof(((void)0, *(typeof(expression) *)0))
