/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Maintains sp_counts.first_times. Each entry is a minimum over samples, so it does not depend on
 * their order. A @time of 0 means that the sample has no timestamp.
 */
#ifndef __SPROFGEN_UNWIND_FIRST_TIMES_H
#define __SPROFGEN_UNWIND_FIRST_TIMES_H

#include "util/sprofgen/unwind/decoded-sample.h"

/* Record that the function that contains @pc, which can be SP_PC_OUTSIDE, ran at @time. */
void sp_decoded_sample__add_pc_time(const struct sp_decoded_sample *decoded, u32 pc, u64 time);
/*
 * Record that the functions at the source of each branch, and at the target of each call or
 * return, in @decoded ran at @time.
 */
void sp_decoded_sample__add_range_times(const struct sp_decoded_sample *decoded, u64 time);

#endif /* __SPROFGEN_UNWIND_FIRST_TIMES_H */
