/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __SPROFGEN_REPORT_PROGRESS_H
#define __SPROFGEN_REPORT_PROGRESS_H

/* Shows the progress that perf's reader reports as a bar, if standard error is a terminal. */
void sp_progress__install(void);

#endif /* __SPROFGEN_REPORT_PROGRESS_H */
