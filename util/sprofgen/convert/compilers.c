// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/compilers.h"

#include <linux/string.h>

#include "util/sprofgen/report/display-names.h"

#define DIGITS "0123456789"

/*
 * Returns the compiler that a DW_AT_producer or a .comment string names, or 0. Sets @version to the
 * start of its version number in @text.
 */
static enum sp_compiler parse_producer(const char *text, const char **version)
{
	/* rustc's producer is "clang LLVM (rustc version 1.95.0 ...)", so it comes first. */
	static const struct {
		const char *marker;
		enum sp_compiler compiler;
	} markers[] = {
		{ "rustc version ", SP_COMPILER_RUSTC },
		{ "clang version ", SP_COMPILER_CLANG },
		{ "GCC: (", SP_COMPILER_GCC },
		{ "GNU ", SP_COMPILER_GCC },
	};

	if (strstarts(text, "GNU AS "))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(markers); i++) {
		const char *word = strstr(text, markers[i].marker);

		if (!word)
			continue;
		/* The version is the first word that starts with a digit, unlike "C17". */
		do
			word = strchrnul(word + 1, ' ');
		while (*word && !strspn(word + 1, DIGITS));
		*version = *word ? word + 1 : word;
		return markers[i].compiler;
	}
	return 0;
}

unsigned int sp_find_compilers(const struct sp_program *program)
{
	unsigned int compilers = 0;
	const char *version;

	sp_vec__for_each(id, &program->dwarf.producers)
		compilers |= parse_producer(sp_string_pool__get(&program->names, *id), &version);
	return compilers;
}

static void add_compiler(struct sp_string_pool *compilers, const char *producer)
{
	static const char *const names[] = {
		[SP_COMPILER_CLANG] = "clang",
		[SP_COMPILER_GCC] = "GCC",
		[SP_COMPILER_RUSTC] = "rustc",
	};
	const char *version;
	enum sp_compiler compiler = parse_producer(producer, &version);
	char text[32];

	if (!compiler)
		return;
	snprintf(text, sizeof(text), "%s %.*s", names[compiler], (int)strspn(version, DIGITS "."),
		 version);
	sp_string_pool__intern(compilers, text);
}

static void add_comment_strings(struct sp_string_pool *compilers, const struct sp_image *image)
{
	struct sp_bytes section = sp_image__get_section(image, ".comment");
	const char *text = (const char *)section.data, *end;

	for (size_t size = section.size; size && (end = memchr(text, 0, size)); text = end + 1) {
		add_compiler(compilers, text);
		size -= end + 1 - text;
	}
}

char *sp_format_compilers(const struct sp_program *program, const struct sp_image *image)
{
	struct sp_string_pool compilers = {};
	char *list = NULL;

	sp_vec__for_each(id, &program->dwarf.producers)
		add_compiler(&compilers, sp_string_pool__get(&program->names, *id));
	if (!program->dwarf.producers.nr && image)
		add_comment_strings(&compilers, image);
	if (sp_string_pool__id_limit(&compilers) > 1)
		list = sp_join_sorted_names(&compilers);
	sp_string_pool__exit(&compilers);
	return list;
}
