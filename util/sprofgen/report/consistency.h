/* SPDX-License-Identifier: GPL-2.0 */
/* Reports the results of the flow conservation checks, for --consistency-report. */
#ifndef __SPROFGEN_REPORT_CONSISTENCY_H
#define __SPROFGEN_REPORT_CONSISTENCY_H

#include "util/sprofgen/analysis/consistency.h"
#include "util/sprofgen/report/json.h"

/* Prints to standard error each stage with its change from the last, then the worst functions. */
void sp_consistency__print(const struct sp_consistency *consistency);
/* Appends an object for each stage to @array. */
void sp_consistency__add_json(const struct sp_consistency *consistency, struct json_object *array);

#endif /* __SPROFGEN_REPORT_CONSISTENCY_H */
