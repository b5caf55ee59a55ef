// SPDX-License-Identifier: GPL-2.0
// Solves dense and sparse systems with Eigen (Debian: libeigen3-dev). usage: algebra ROUNDS
#define NDEBUG
#include <cstdio>
#include <eigen3/Eigen/Dense>
#include <eigen3/Eigen/Sparse>

using namespace Eigen;

int main(int argc, char **argv)
{
	const int side = 24, cells = side * side;
	double total = 0;

	for (int round = atoi(argv[1]); round--;) {
		MatrixXd dense = MatrixXd::Random(60, 60);
		SparseMatrix<double> grid(cells, cells);
		std::vector<Triplet<double>> entries;

		for (int i = 0; i < cells; i++) {
			entries.emplace_back(i, i, 4.1);
			for (int step : { 1, side, cells - 1, cells - side })
				entries.emplace_back(i, (i + step) % cells, -1);
		}
		grid.setFromTriplets(entries.begin(), entries.end());
		VectorXd load = VectorXd::Random(cells);

		total += SimplicialLDLT<SparseMatrix<double>>(grid).solve(load).norm();
		total += ConjugateGradient<SparseMatrix<double>>(grid).solve(load).norm();
		total += dense.partialPivLu().solve(load.head(60)).norm();
	}
	printf("%.3g\n", total);
}
