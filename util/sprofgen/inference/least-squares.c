// SPDX-License-Identifier: GPL-2.0
/*
 * Solves the problem as an electrical network. Each arc is a resistor whose conductance is its
 * variance, and each node's surplus is a current fed into it; the resulting currents are the
 * corrections. Nodes are eliminated in minimum-degree order by the star-mesh transform, whose
 * fill-in stays small for control flow. Back substitution gives the potentials and the effective
 * resistances, from which the new variances follow.
 */
#include "util/sprofgen/inference/least-squares.h"

#include "util/sprofgen/base/hash-table.h"

/* Nodes that keep more neighbors than this need not conserve flow, which bounds the time. */
#define MAX_DEGREE 32
/* Minimum ratio of posterior to prior variance, which rounding could otherwise make negative. */
#define MIN_VARIANCE_FRACTION 1e-9

/* An element of a node's linked list of neighbors. */
struct adjacency {
	u32 node, link, next;
};

struct planner {
	struct sp_flow_network *network;
	struct sp_map links;  /* by sp_pack_u32_pair() of the ends; from 1 */
	struct node {
		u32 degree, first;
		bool eliminated;
	} *nodes;
	DECLARE_VEC(struct adjacency) adjacencies;
	DECLARE_VEC(u32) ready;
};

static void add_adjacency(struct planner *planner, u32 node, u32 other, u32 link)
{
	sp_vec__push(&planner->adjacencies,
		     { .node = other, .link = link, .next = planner->nodes[node].first });
	planner->nodes[node].first = planner->adjacencies.nr - 1;
	planner->nodes[node].degree++;
}

/* Returns the link between @a and @b. Link 0 joins any node to itself. */
static u32 findnew_link(struct planner *planner, u32 a, u32 b)
{
	u64 *link =
		a == b ? NULL :
			 sp_map__findnew(&planner->links, sp_pack_u32_pair(min(a, b), max(a, b)));

	if (link && !*link) {
		*link = planner->links.nr;
		add_adjacency(planner, a, b, *link);
		add_adjacency(planner, b, a, *link);
	}
	return link ? *link : 0;
}

static void eliminate_node(struct planner *planner, u32 node)
{
	struct sp_flow_network *network = planner->network;
	size_t first = network->neighbors.nr;

	planner->nodes[node].eliminated = true;
	sp_vec__push(&network->pivots, { .node = node, .degree = planner->nodes[node].degree });
	for (u32 i = planner->nodes[node].first; i; i = planner->adjacencies.v[i].next) {
		struct adjacency adjacency = planner->adjacencies.v[i];

		if (planner->nodes[adjacency.node].eliminated)
			continue;
		for (size_t j = first; j < network->neighbors.nr; j++)
			sp_vec__push(&network->fill_links,
				     findnew_link(planner, adjacency.node,
						  network->neighbors.v[j].node));
		sp_vec__push(&network->neighbors,
			     { .node = adjacency.node, .link = adjacency.link });
		sp_vec__push(&planner->ready, adjacency.node);
		planner->nodes[adjacency.node].degree--;
	}
}

void sp_flow_network__plan_elimination(struct sp_flow_network *network, u32 nr_nodes)
{
	struct planner planner = { .network = network,
				   .nodes = sp_new_array(planner.nodes, nr_nodes) };

	sp_vec__get_or_grow(&planner.adjacencies, 0);
	network->arc_links = sp_new_array(network->arc_links, network->arcs.nr);
	sp_vec__for_each(arc, &network->arcs)
		network->arc_links[arc - network->arcs.v] =
			findnew_link(&planner, arc->from, arc->to);
	for (u32 limit = 1, nr_remaining = 1; limit <= MAX_DEGREE && nr_remaining; limit++) {
		for (u32 node = 1; node < nr_nodes; node++) {
			if (!planner.nodes[node].eliminated && planner.nodes[node].degree)
				sp_vec__push(&planner.ready, node);
		}
		nr_remaining = planner.ready.nr;
		while (planner.ready.nr) {
			u32 node = planner.ready.v[--planner.ready.nr];

			if (node && !planner.nodes[node].eliminated &&
			    planner.nodes[node].degree <= limit)
				eliminate_node(&planner, node);
		}
	}
	network->nr_nodes = nr_nodes;
	network->nr_links = planner.links.nr + 1;
	sp_map__exit(&planner.links);
	sp_vec__free(&planner.adjacencies);
	sp_vec__free(&planner.ready);
	free(planner.nodes);
}

struct circuit {
	double *potential; /* by node; its surplus until it is known */
	double *conductance; /* by link; after elimination, its fraction of the pivot's */
	double *resistance; /* by link, of the whole network between its ends */
	double *inverse; /* by node, 1 / its conductance at elimination, or 0 */
};

static void eliminate_forward(const struct sp_flow_network *network, const struct circuit *circuit)
{
	const struct sp_neighbor *star = network->neighbors.v;
	double *conductance = circuit->conductance;
	const u32 *mesh = network->fill_links.v;

	sp_vec__for_each(pivot, &network->pivots) {
		double total = 0, inverse;

		for (u32 i = 0; i < pivot->degree; i++)
			total += conductance[star[i].link];
		inverse = total > 0 ? 1 / total : 0;
		for (u32 i = 0; i < pivot->degree; i++) {
			for (u32 j = 0; j < i; j++)
				conductance[*mesh++] +=
					conductance[star[i].link] * conductance[star[j].link];
			conductance[star[i].link] *= inverse;
			circuit->potential[star[i].node] +=
				conductance[star[i].link] * circuit->potential[pivot->node];
		}
		circuit->inverse[pivot->node] = inverse;
		star += pivot->degree;
	}
}

static void substitute_back(const struct sp_flow_network *network, const struct circuit *circuit)
{
	const double *fraction = circuit->conductance;
	size_t offset = network->neighbors.nr, mesh = network->fill_links.nr;
	double *resistance = circuit->resistance;

	for (size_t p = network->pivots.nr; p--;) {
		u32 node = network->pivots.v[p].node, degree = network->pivots.v[p].degree;
		const struct sp_neighbor *star = network->neighbors.v + (offset -= degree);
		double self_resistance = circuit->inverse[node];

		circuit->potential[node] *= self_resistance;
		for (u32 i = degree; i--;) {
			circuit->potential[node] +=
				fraction[star[i].link] * circuit->potential[star[i].node];
			for (u32 j = i; j--;) {
				double between = resistance[network->fill_links.v[--mesh]];

				resistance[star[i].link] += fraction[star[j].link] * between;
				resistance[star[j].link] += fraction[star[i].link] * between;
				self_resistance -=
					fraction[star[i].link] * fraction[star[j].link] * between;
			}
		}
		for (u32 i = 0; i < degree; i++)
			resistance[star[i].link] += self_resistance;
	}
}

void sp_flow_network__solve(struct sp_flow_network *network)
{
	size_t nodes = network->nr_nodes, links = network->nr_links;
	double *storage = sp_new_array(storage, 2 * (nodes + links));
	struct circuit circuit = {
		.potential = storage,
		.inverse = storage + nodes,
		.conductance = storage + 2 * nodes,
		.resistance = storage + 2 * nodes + links,
	};

	sp_vec__for_each(arc, &network->arcs) {
		circuit.conductance[network->arc_links[arc - network->arcs.v]] += arc->variance;
		circuit.potential[arc->to] += arc->mean;
		circuit.potential[arc->from] -= arc->mean;
	}
	eliminate_forward(network, &circuit);
	for (u32 node = 0; node < network->nr_nodes; node++) {
		if (!circuit.inverse[node])
			circuit.potential[node] = 0;
	}
	substitute_back(network, &circuit);
	sp_vec__for_each(arc, &network->arcs) {
		double resistance = circuit.resistance[network->arc_links[arc - network->arcs.v]];

		arc->mean +=
			arc->variance * (circuit.potential[arc->from] - circuit.potential[arc->to]);
		arc->variance *= max(1 - arc->variance * resistance, MIN_VARIANCE_FRACTION);
	}
	free(storage);
}

void sp_flow_network__exit(struct sp_flow_network *network)
{
	sp_vec__free(&network->arcs);
	sp_vec__free(&network->pivots);
	sp_vec__free(&network->neighbors);
	sp_vec__free(&network->fill_links);
	free(network->arc_links);
}
