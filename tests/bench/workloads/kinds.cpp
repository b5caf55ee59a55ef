// SPDX-License-Identifier: GPL-2.0
// C++ of several kinds (Debian: rapidjson-dev, libboost-dev). usage: kinds KIND ROUNDS
#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstdio>
#include <deque>
#include <map>
#include <queue>
#include <random>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <set>
#include <unordered_map>

static std::mt19937 draw(1);

static size_t maps()
{
	std::unordered_map<unsigned int, unsigned int> counts;
	std::set<unsigned int> keys;
	std::deque<unsigned int> window;

	for (int i = 0; i < 10000; i++) {
		window.push_back(draw() % 5000);
		if (++counts[window.back()] == 2)
			keys.insert(window.back());
		if (window.size() > 3000) {
			keys.erase(window.front());
			window.pop_front();
		}
	}
	return counts.size() + keys.size();
}

static size_t sorts()
{
	std::vector<std::pair<int, int>> pairs(4000);
	std::priority_queue<double> heap;
	size_t total = 0;

	for (auto &pair : pairs)
		pair = { draw() % 500, draw() % 500 };
	for (auto &pair : pairs)
		heap.push(pair.first * 0.3 + pair.second);
	for (; heap.size() > 2000; heap.pop())
		total += heap.top();
	std::nth_element(pairs.begin(), pairs.begin() + 2000, pairs.end());
	std::stable_sort(pairs.begin(), pairs.end());
	for (int i = 0; i < 2000; i++)
		total += std::ranges::lower_bound(pairs, std::pair(i / 4, i % 500)) - pairs.begin();
	return total;
}

static size_t documents()
{
	rapidjson::StringBuffer printed;
	rapidjson::PrettyWriter writer(printed);
	std::string text = "[";

	for (int i = 0; i < 1000; i++)
		text += "{\"id\": " + std::to_string(draw() % 100000) + ", \"text\": \"" +
			std::string(draw() % 30, 'x') + (draw() % 3 ? "\"}," : "\", \"at\": [1.25, null]},");
	rapidjson::StringStream stream(text.append("0]").c_str());

	rapidjson::Reader().Parse(stream, writer);
	return printed.GetSize();
}

static size_t integers()
{
	using namespace boost::multiprecision;
	number<cpp_int_backend<>, et_off> a = 1, b = 1;

	for (int i = 0; i < 40; i++) {
		a = a * draw() + 1;
		b = b * draw() + i;
	}
	a = powm(a, a % 100000, b);
	a += gcd(a, b);
	return a.str().size();
}

// Edit distance, a sieve and a stencil: loops with few mispredicted branches.
static size_t tables()
{
	std::vector<int> row(200), next(200), word(200);
	std::vector<float> heat(64 * 64, 1);
	std::vector<bool> composite(30000);

	std::ranges::generate(word, [] { return draw() % 4; });
	for (int letter : word) {
		for (int i = 1; i < 200; i++)
			next[i] = std::min({ row[i] + 1, next[i - 1] + 1, row[i - 1] + (word[i] != letter) });
		row.swap(next);
	}
	for (size_t i = 2; i < composite.size(); i++) {
		for (size_t j = 2 * i; !composite[i] && j < composite.size(); j += i)
			composite[j] = true;
	}
	for (int step = 0; step < 4; step++) {
		for (size_t i = 64; i < heat.size() - 64; i++)
			heat[i] = (heat[i - 1] + heat[i + 1] + heat[i - 64] + heat[i + 64] + step) / 4.5f;
	}
	return row.back() + std::count(composite.begin(), composite.end(), false) + heat[2000];
}

int main(int argc, char **argv)
{
	std::map<std::string, size_t (*)()> kinds = {
		{ "maps", maps }, { "sorts", sorts }, { "documents", documents },
		{ "integers", integers }, { "tables", tables },
	};
	size_t total = 0;

	for (int round = atoi(argv[2]); round--;)
		total += kinds.at(argv[1])();
	printf("%zu\n", total);
}
