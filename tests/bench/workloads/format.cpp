// SPDX-License-Identifier: GPL-2.0
// Formats numbers, strings and dates with {fmt} (Debian: libfmt-dev). usage: format ROUNDS
#define FMT_HEADER_ONLY
#define FMT_CONSTEVAL
#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <random>
#include <unordered_map>

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	size_t total = 0;

	for (int round = atoi(argv[1]); round--;) {
		std::unordered_map<std::string, std::vector<int>> rows;

		for (int i = 0; i < 1000; i++)
			rows[fmt::format("{:#06x}", random() % 400)].push_back(random() % 9999);
		for (auto &[key, row] : rows)
			total += fmt::format("{:>12}|{}|{:9.3f}|{}|{:%T}", key, row, random() / 7.0,
					     1.0 / random(), std::chrono::seconds(row[0])).size();
	}
	fmt::print("{}\n", total);
}
