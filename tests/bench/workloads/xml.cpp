// SPDX-License-Identifier: GPL-2.0
// Parses and searches XML with RapidXml (Debian: librapidxml-dev). usage: xml ROUNDS
#include <cstdio>
#include <random>
#include <rapidxml/rapidxml.hpp>
#include <string>

static void make_element(std::string &text, std::mt19937 &random, int depth)
{
	static const std::string names[] = { "item", "section", "p", "reference", "title" };
	const std::string &name = names[random() % 5];

	text += "<" + name;
	for (int i = random() % 3; i--;)
		text += " " + names[i] + "=\"" + std::to_string(random() % 100000) + "\"";
	text += ">\n  ";
	for (int i = depth ? 2 + random() % 5 : 0; i--;)
		make_element(text, random, depth - 1);
	for (int i = random() % 6; i--;)
		text += random() % 8 ? names[random() % 5] + " " : "&amp; ";
	text += "</" + name + ">";
}

static size_t search(const rapidxml::xml_node<> *node)
{
	size_t found = node->first_attribute("section") ? node->value_size() : 0;

	for (auto child = node->first_node(); child; child = child->next_sibling())
		found += search(child);
	return found;
}

int main(int argc, char **argv)
{
	std::mt19937 random(1);
	std::string text;
	size_t total = 0;

	make_element(text, random, 6);
	for (int round = atoi(argv[1]); round--;) {
		rapidxml::xml_document<> document;
		std::string copy = text;

		document.parse<rapidxml::parse_validate_closing_tags>(copy.data());
		total += search(&document);
	}
	printf("%zu\n", total);
}
