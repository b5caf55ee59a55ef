// SPDX-License-Identifier: GPL-2.0
// Stacks a hundred frames deep: nlohmann::json on deeply nested documents. usage: deep ROUNDS
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>

using nlohmann::json;

static json make_thread(std::mt19937 &random, int depth)
{
	json post = { { "id", random() % 100000 }, { "text", "re: " + std::to_string(random()) } };

	if (depth)
		post["replies"].push_back(make_thread(random, depth - 1));
	return post;
}

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	size_t total = 0;

	for (int round = argc > 1 ? atoi(argv[1]) : 100; round--;) {
		json thread = make_thread(random, 150 + random() % 100);
		json copy = json::from_cbor(json::to_cbor(thread));
		total += json::from_msgpack(json::to_msgpack(copy)).dump().size() + (copy == thread);
	}
	printf("%zu\n", total);
}
