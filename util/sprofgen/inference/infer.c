// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/inference/infer.h"

#include "util/sprofgen/inference/model.h"

void sp_infer_flow(struct sp_counts *counts, const struct sp_program *program, unsigned int jobs)
{
	struct sp_flow flow;

	sp_flow__init(&flow, counts, program);
	sp_flow__build_graphs(&flow);
	sp_flow__find_calls(&flow);
	sp_flow__fit(&flow, jobs);
	sp_flow__write_ranges(&flow);
	sp_flow__exit(&flow);
	sp_map__exit(&counts->ip_counts);
	counts->sample_kinds &= ~SP_KIND_IP_SAMPLES;
	counts->sample_kinds |= SP_KIND_INFERRED_RANGES;
}
