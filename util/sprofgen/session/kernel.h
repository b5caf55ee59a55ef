/* SPDX-License-Identifier: GPL-2.0 */
/* Adds vmlinux and its modules to the timeline, from the records that describe the kernel. */
#ifndef __SPROFGEN_SESSION_KERNEL_H
#define __SPROFGEN_SESSION_KERNEL_H

#include "util/sprofgen/session/sideband.h"

/* perf's name for vmlinux. */
#define SP_KALLSYMS "[kernel.kallsyms]"

/* Processes a kernel MMAP or MMAP2 record. Call before perf's @machine processes it. */
void sp_kernel__map(struct sp_sideband *sideband, const union perf_event *event, u64 time,
		    struct machine *machine);
/* Processes a KSYMBOL record: generated code, which may reuse the addresses of a module. */
void sp_kernel__add_code(struct sp_sideband *sideband, const union perf_event *event, u64 time);

#endif /* __SPROFGEN_SESSION_KERNEL_H */
