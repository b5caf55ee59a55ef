// SPDX-License-Identifier: GPL-2.0
// Paths, components and spanning trees with Boost (Debian: libboost-dev). usage: graph ROUNDS
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>
#include <boost/graph/strong_components.hpp>
#include <cstdio>
#include <random>

using namespace boost;
using Graph = adjacency_list<vecS, vecS, directedS, no_property, property<edge_weight_t, int>>;

int main(int argc, char **argv)
{
	const int nodes = 2000;
	std::mt19937 random(1);
	size_t total = 0;

	for (int round = atoi(argv[1]); round--;) {
		std::vector<Graph::edge_descriptor> tree;
		std::vector<int> found(nodes);
		Graph graph(nodes);

		for (int i = 0; i < 4 * nodes; i++)
			add_edge(i / 4, random() % nodes, 1 + random() % 100, graph);
		for (int start = 0; start < 3; start++)
			dijkstra_shortest_paths(graph, start, distance_map(found.data()));
		total += found[nodes / 2];
		total += strong_components(graph, found.data());
		kruskal_minimum_spanning_tree(graph, std::back_inserter(tree));
		total += tree.size();
	}
	printf("%zu\n", total);
}
