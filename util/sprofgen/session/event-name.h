/* SPDX-License-Identifier: GPL-2.0 */
/* Interprets event names, which is all that an aggregate stores about its events. */
#ifndef __SPROFGEN_SESSION_EVENT_NAME_H
#define __SPROFGEN_SESSION_EVENT_NAME_H

#include <stdbool.h>

/* Whether the --event value @pattern is @name, with or without its PMU, terms and modifiers. */
bool sp_event_name__matches(const char *name, const char *pattern);
/* Whether @a and @b are equal apart from their PMUs, terms and modifiers. */
bool sp_event_name__has_same_base(const char *a, const char *b);
bool sp_event_name__is_branch_miss(const char *name);
/* Whether @name counts misses, faults, stalls or memory accesses, which are not execution. */
bool sp_event_name__counts_incidents(const char *name);
bool sp_event_name__counts_time(const char *name);
bool sp_event_name__counts_taken_branches(const char *name);

#endif /* __SPROFGEN_SESSION_EVENT_NAME_H */
