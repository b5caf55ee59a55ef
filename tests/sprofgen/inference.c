// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/inference. */
#include <math.h>

#include "suite.h"
#include "util/sprofgen/inference/least-squares.h"

#define MAX_NODES 24
#define MAX_ARCS 60
#define TOLERANCE 1e-6

static void solve_network(struct sp_flow_network *network, const struct sp_arc *input_arcs)
{
	memcpy(network->arcs.v, input_arcs, network->arcs.nr * sizeof(*input_arcs));
	sp_flow_network__solve(network);
}

static bool is_flow_conserved(const struct sp_flow_network *network)
{
	double surplus[MAX_NODES] = {}, error = 0;

	sp_vec__for_each(arc, &network->arcs) {
		surplus[arc->to] += arc->mean;
		surplus[arc->from] -= arc->mean;
	}
	for (int node = 0; node < MAX_NODES; node++)
		error += fabs(surplus[node]);
	return error < TOLERANCE;
}

/* The result is linear in the means: an arc keeps as much of a change as of its variance. */
static bool do_variances_match(struct sp_flow_network *network, struct sp_arc *input_arcs, size_t i)
{
	struct sp_arc before = network->arcs.v[i];

	input_arcs[i].mean++;
	solve_network(network, input_arcs);
	return fabs(network->arcs.v[i].mean - before.mean -
		    before.variance / input_arcs[i].variance) < TOLERANCE;
}

/* The correction is orthogonal to the difference from any other conserved flow, such as 0. */
static bool is_closest(const struct sp_flow_network *network, const struct sp_arc *input_arcs)
{
	double product = 0;

	for (size_t i = 0; i < network->arcs.nr; i++)
		product += (network->arcs.v[i].mean - input_arcs[i].mean) *
			   network->arcs.v[i].mean / input_arcs[i].variance;
	return fabs(product) < 1000 * TOLERANCE;
}

static double get_random_fraction(void)
{
	return ldexp(get_random_u64(), -64);
}

DEFINE_CASE(least_squares)
{
	for (int iteration = 0; iteration < 2000; iteration++) {
		u32 nr_nodes = 1 + get_random_below(MAX_NODES),
		    nr_arcs = 1 + get_random_below(MAX_ARCS);
		struct sp_flow_network network = {};
		struct sp_arc input_arcs[MAX_ARCS];
		bool is_correct;

		for (u32 i = 0; i < nr_arcs; i++) {
			input_arcs[i].from = get_random_below(nr_nodes);
			input_arcs[i].to = get_random_below(nr_nodes);
			input_arcs[i].mean = 100 * get_random_fraction();
			input_arcs[i].variance = exp(8 * get_random_fraction() - 4);
			sp_vec__push(&network.arcs, input_arcs[i]);
		}
		sp_flow_network__plan_elimination(&network, nr_nodes);
		solve_network(&network, input_arcs);
		is_correct = is_flow_conserved(&network) && is_closest(&network, input_arcs) &&
			     do_variances_match(&network, input_arcs, get_random_below(nr_arcs));
		sp_flow_network__exit(&network);
		TEST_ASSERT_VAL("the flow is not the closest conserved one", is_correct);
	}
	return TEST_OK;
}
