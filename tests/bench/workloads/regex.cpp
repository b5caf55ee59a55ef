// SPDX-License-Identifier: GPL-2.0
// The standard library's regular expressions, maps and sorting. usage: regex ROUNDS
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <regex>

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	size_t total = 0;

	for (int round = atoi(argv[1]); round--;) {
		std::regex pattern("([a-f]+)=([0-9]+|x[a-z]*);");
		std::map<std::string, size_t> sums;
		std::string text;

		for (int i = 0; i < 8000; i++)
			text += "abcdefxyz=;;==0123 "[random() % 19];
		for (std::sregex_iterator at(text.begin(), text.end(), pattern), end; at != end;
		     ++at)
			sums[(*at)[1]] += at->length(2);
		std::sort(text.begin(), text.end());
		total += sums.size() + text.find('a');
	}
	printf("%zu\n", total);
}
