// SPDX-License-Identifier: GPL-2.0
// Builds and searches k-d trees with nanoflann (Debian: libnanoflann-dev). usage: nearest ROUNDS
#include <cstdio>
#include <nanoflann.hpp>
#include <random>

struct Cloud {
	std::vector<float> coordinates = std::vector<float>(3 * 4000);

	size_t kdtree_get_point_count() const { return coordinates.size() / 3; }
	float kdtree_get_pt(size_t point, size_t axis) const { return coordinates[3 * point + axis]; }
	bool kdtree_get_bbox(auto &) const { return false; }
};

using Tree = nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Cloud>, Cloud, 3>;

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	size_t total = 0;
	Cloud cloud;

	for (int round = atoi(argv[1]); round--;) {
		for (float &coordinate : cloud.coordinates)
			coordinate = random() % 10000 / 100.f;
		Tree tree(3, cloud);

		for (int i = 0; i < 1000; i++) {
			unsigned int found[5];
			float distances[5];

			tree.knnSearch(&cloud.coordinates[3 * i + 1], 5, found, distances);
			total += found[4];
		}
	}
	printf("%zu\n", total);
}
