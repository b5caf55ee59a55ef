/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers of used, dropped and repaired samples, for the summary and for --stats-json. */
#ifndef __SPROFGEN_REPORT_SAMPLE_SUMMARY_H
#define __SPROFGEN_REPORT_SAMPLE_SUMMARY_H

#include "util/sprofgen/counts/sample-stats.h"
#include "util/sprofgen/report/json.h"

struct sp_sample_summary {
	const struct sp_sample_stats *stats;
	u64 samples[SP_DROP__NR];	/* from sp_sample_stats__compute_totals() */
};

void sp_sample_summary__print(const struct sp_sample_summary *summary);
void sp_sample_summary__add_json(const struct sp_sample_summary *summary, struct json_object *json);
/* If all samples were dropped before their binary was looked up, prints why; returns -ENODATA. */
int sp_sample_stats__check_usable(const struct sp_sample_stats *stats);

#endif /* __SPROFGEN_REPORT_SAMPLE_SUMMARY_H */
