/* SPDX-License-Identifier: GPL-2.0 */
/* Writers of branch statistics: a table, JSON, and the input of the compiler plugin. */
#ifndef __SPROFGEN_REPORT_BRANCHES_H
#define __SPROFGEN_REPORT_BRANCHES_H

#include "util/sprofgen/analysis/branch-sites.h"
#include "util/sprofgen/base/output-file.h"

void sp_write_branch_table(struct sp_output *output, const struct sp_branch_sites *sites);
void sp_write_branch_json(struct sp_output *output, const struct sp_branch_sites *sites);
/* Returns the number of locations that it wrote. */
size_t sp_write_unpredictable(struct sp_output *output, const struct sp_mispredicts *mispredicts);

static inline const char *sp_branch_site__kind_name(const struct sp_branch_site *site)
{
	static const char *const names[] = {
		[SP_SITE_CONDITIONAL] = "conditional",
		[SP_SITE_SWITCH] = "switch",
		[SP_SITE_INDIRECT_CALL] = "indirect_call",
		[SP_SITE_INDIRECT_JUMP] = "indirect_jump",
	};

	return names[site->kind];
}

/* Returns the JSON value of @source, or NULL if it is unknown. */
static inline const char *sp_miss_source__name(enum sp_miss_source source)
{
	return source == SP_MISSES_BY_EVENT ? "event" : source ? "branch_stack" : NULL;
}

static inline const char *sp_miss_source__text(enum sp_miss_source source)
{
	if (source == SP_MISSES_BY_FLAGS)
		return "from the branch stacks' flags, which miss those of branches not taken";
	return source ? "from the branch-miss event" : "were not recorded";
}

#endif /* __SPROFGEN_REPORT_BRANCHES_H */
