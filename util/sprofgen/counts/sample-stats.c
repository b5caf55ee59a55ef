// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/counts/sample-stats.h"

#include "util/sprofgen/base/math.h"
#include "util/sprofgen/base/sort.h"

static enum sp_drop_reason get_drop_reason(const struct sp_sample_stats *stats,
					   const struct sp_disposition *disposition,
					   const enum sp_drop_reason *target_drop_reasons)
{
	enum sp_drop_reason result = SP_DROP_OTHER_BINARY;

	for (; disposition != stats->dispositions.v;
	     disposition = &stats->dispositions.v[disposition->parent]) {
		enum sp_drop_reason reason = target_drop_reasons[disposition->target] ?:
						     disposition->drop_reason;

		if (reason == SP_KEPT)
			return SP_KEPT;
		/* Higher reasons are more specific, and max() ignores the order of targets. */
		result = max(result, reason);
	}
	return result;
}

void sp_sample_stats__compute_totals(const struct sp_sample_stats *stats,
				     const enum sp_drop_reason *target_drop_reasons,
				     u64 samples[SP_DROP__NR])
{
	memcpy(samples, stats->dropped, sizeof(stats->dropped));
	sp_vec__for_each(disposition, &stats->dispositions)
		sp_sat_add_to(&samples[get_drop_reason(stats, disposition, target_drop_reasons)],
			      disposition->samples);
}

static void add_dispositions(struct sp_sample_stats *stats, const struct sp_sample_stats *other,
			     const u32 *target_indexes, u64 multiplier)
{
	const struct sp_disposition *dispositions = other->dispositions.v;
	DECLARE_VEC(struct { u64 key; }) pairs = {};

	sp_vec__for_each(disposition, &other->dispositions) {
		u32 id = 0;

		if (!disposition->samples)
			continue;
		pairs.nr = 0;
		for (const struct sp_disposition *node = disposition; node != dispositions;
		     node = &dispositions[node->parent]) {
			u32 target = target_indexes[node->target];
			u64 key = sp_pack_u32_pair(target, node->drop_reason);

			if (target != SP_NO_TARGET)
				sp_vec__push(&pairs, { .key = key });
		}
		sp_vec__sort_by(&pairs, key);
		sp_vec__for_each(pair, &pairs) {
			if (pair != pairs.v && pair->key == pair[-1].key)
				continue;
			id = sp_sample_stats__findnew_disposition(stats, id,
								  sp_u32_pair__first(pair->key),
								  sp_u32_pair__second(pair->key));
		}
		sp_sat_add_to(&sp_vec__get_or_grow(&stats->dispositions, id)->samples,
			      sp_sat_mul(disposition->samples, multiplier));
	}
	sp_vec__free(&pairs);
}

void sp_sample_stats__add(struct sp_sample_stats *stats, const struct sp_sample_stats *other,
			  const u32 *target_indexes, u64 multiplier)
{
	add_dispositions(stats, other, target_indexes, multiplier);
	for (int i = 0; i < SP_DROP__NR; i++)
		sp_sat_add_to(&stats->dropped[i], sp_sat_mul(other->dropped[i], multiplier));
	for (int i = 0; i < SP_REPAIR__NR; i++)
		sp_sat_add_to(&stats->repairs[i], sp_sat_mul(other->repairs[i], multiplier));
	sp_sat_add_to(&stats->skipped_records, sp_sat_mul(other->skipped_records, multiplier));
	sp_sat_add_to(&stats->lost, sp_sat_mul(other->lost, multiplier));
}

void sp_sample_stats__exit(struct sp_sample_stats *stats)
{
	sp_vec__free(&stats->dispositions);
	sp_index__exit(&stats->index);
}
