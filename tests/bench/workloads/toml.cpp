// SPDX-License-Identifier: GPL-2.0
// Parses and prints TOML with toml++ (Debian: libtomlplusplus-dev). usage: toml ROUNDS
#include <cstdio>
#include <random>
#include <sstream>
#include <toml++/toml.h>

static std::string make_value(std::mt19937 &random)
{
	switch (random() % 4) {
	case 0: return std::to_string(random());
	case 1: return "\"some text " + std::to_string(random()) + "\"";
	case 2: return "[1, 2, true]";
	}
	return "1979-05-27T07:32:00Z # when";
}

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	size_t total = 0;

	for (int round = atoi(argv[1]); round--;) {
		std::ostringstream printed;
		std::string text;

		for (int i = 0; i < 100; i++) {
			text += "[sec" + std::to_string(i) + ".x]\n";
			for (int j = 0; j < 6; j++)
				text += "key" + std::to_string(j) + " = " + make_value(random) + "\n";
		}
		printed << toml::parse(text);
		total += printed.str().size();
	}
	printf("%zu\n", total);
}
