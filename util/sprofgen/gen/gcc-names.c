// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/gcc-names.h"

#include <ctype.h>
#include <linux/string.h>

#include "util/sprofgen/base/demangle.h"

static bool is_mangled(const char *name)
{
	return strstarts(name, "_Z");
}

/*
 * GCC 15 and older truncate a name at its first dot. GCC 16 removes only the suffixes of the passes
 * that run after it loads the profile.
 */
static u32 strip_suffixes(const struct sp_gcc_scopes *gcc, const char *name)
{
	static const char *const late_suffixes[] = {
		".isra.", ".constprop.", ".lto_priv.", ".part.", ".cold", ".localalias",
	};
	size_t len = gcc->version < 3 ? 1 + strcspn(name + 1, ".") : strlen(name);

	for (size_t i = 0; name[0] && i < ARRAY_SIZE(late_suffixes); i++) {
		const char *suffix = strstr(name + 1, late_suffixes[i]);

		if (suffix)
			len = min(len, (size_t)(suffix - name));
	}
	return sp_string_pool__intern_bytes(&gcc->program->names, name, len);
}

/* Skip an identifier, a substitution, a literal, or else one character of a mangled name. */
static const char *skip_token(const char *c)
{
	size_t len;
	char *end;

	if (isdigit((u8)c[0])) {
		len = strtoul(c, &end, 10);
		return end + strnlen(end, len);
	}
	if (strchr("STA", c[0]) && !islower((u8)c[1]))
		return strchrnul(c, '_');
	return c[0] == 'L' && islower((u8)c[1]) ? strchrnul(c, 'E') : c + 1;
}

/* Return the variant digit if a constructor or destructor code starts at @c, and otherwise NULL. */
static const char *get_variant_digit(const char *c)
{
	/* CI is an inheriting constructor. */
	const char *digit = strstarts(c, "CI") ? c + 2 : c + 1;

	return (*c == 'C' || *c == 'D') && isdigit((u8)*digit) ? digit : NULL;
}

/*
 * Return whether the first @len bytes of @name are the class of the function that @name denotes,
 * and so are not within a local name's enclosing function, a template argument or a parameter.
 * Only then does appending a destructor give a complete name.
 */
static bool is_class_prefix(const char *name, size_t len)
{
	char *destructor = sp_asprintf("%.*sD1Ev", (int)len, name);
	char *demangled = sp_demangle(destructor);
	bool is_class = strstr(demangled, "::~");

	free(destructor);
	free(demangled);
	return is_class;
}

/*
 * If @name is a constructor or destructor whose variant is one of @digits, return the offset of
 * that digit. Otherwise return 0.
 */
static size_t find_variant(const char *name, const char *digits)
{
	const char *c = is_mangled(name) ? name + 2 : "";

	while (*c && *c != 'Z' && !get_variant_digit(c))
		c = skip_token(c);
	/* Z starts a local name, which contains the name of another function. */
	if (*c == 'Z') {
		while (*c && !(get_variant_digit(c) && is_class_prefix(name, c - name)))
			c++;
	}
	return *c && strchr(digits, *get_variant_digit(c)) ? get_variant_digit(c) - name : 0;
}

bool sp_gcc_name__is_symbol(const char *name, bool is_cxx)
{
	return is_mangled(name) ? !find_variant(name, "4") : !is_cxx;
}

/* Of the aliases of a constructor or destructor, the base variant (C2, not C1) has the body. */
static const char *find_mangled_symbol(const struct sp_symbols *symbols, u32 pc)
{
	const struct sp_symbol *symbol = sp_symbols__find(symbols, pc);
	const char *name = NULL;

	for (; symbol && symbol < symbols->all.v + symbols->all.nr && symbol->start == pc;
	     symbol++) {
		if (is_mangled(symbol->name) &&
		    (!name || (find_variant(name, "1") && find_variant(symbol->name, "2"))))
			name = symbol->name;
	}
	return name;
}

/*
 * DWARF has no linkage names for C++ functions with internal linkage. Those with an out-of-line
 * copy take the name of its symbol. For the others, GCC accepts the unqualified name.
 */
static void name_by_symbols(struct sp_gcc_scopes *gcc)
{
	struct sp_program *program = gcc->program;
	struct sp_dwarf *dwarf = &program->dwarf;
	struct sp_map linkage_names = {};

	sp_vec__for_each(range, &dwarf->ranges) {
		struct sp_scope *scope = &dwarf->scopes.v[range->scope];
		const char *symbol = find_mangled_symbol(&program->symbols, range->start);
		u64 key = sp_pack_u32_pair(scope->name, dwarf->origins.v[range->scope].id);

		if (!symbol || is_mangled(sp_string_pool__get(&program->names, scope->name)))
			continue;
		scope->name = strip_suffixes(gcc, symbol);
		/* The variants of a constructor share one origin. */
		if (!find_variant(symbol, "012"))
			*sp_map__findnew(&linkage_names, key) = scope->name;
	}
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		struct sp_scope *scope = &dwarf->scopes.v[id];
		u64 key = sp_pack_u32_pair(scope->name, dwarf->origins.v[id].id);
		u32 name = sp_map__get(&linkage_names, key);

		if (!name)
			name = strip_suffixes(gcc,
					      sp_string_pool__get(&program->names, scope->name));
		scope->name = name;
	}
	sp_map__exit(&linkage_names);
}

/* DWARF names an inlined constructor C4, which is not a symbol. GCC 16 expects C2. */
static void name_constructors(struct sp_gcc_scopes *gcc)
{
	struct sp_string_pool *names = &gcc->program->names;
	u32 *renamed = sp_new_array(renamed, sp_string_pool__id_limit(names));

	sp_vec__for_each(scope, &gcc->program->dwarf.scopes) {
		if (!scope->parent)
			continue;
		if (!renamed[scope->name]) {
			char *text = sp_strdup(sp_string_pool__get(names, scope->name));
			size_t offset = find_variant(text, "4");

			if (offset)
				text[offset] = '2';
			renamed[scope->name] = sp_string_pool__intern(names, text);
			free(text);
		}
		scope->name = renamed[scope->name];
	}
	free(renamed);
}

/*
 * GCC identifies a file by its base name. Of several entries of the file table with one base name
 * it finds only the last, so the table must not have directories.
 */
static u32 get_base_name(struct sp_string_pool *names, u32 file)
{
	return file ? sp_string_pool__intern(names, basename(sp_string_pool__get(names, file))) : 0;
}

/* Count the names that out-of-line functions of different files have, as far as GCC can tell. */
static void count_ambiguous_names(struct sp_gcc_scopes *gcc)
{
	const struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_map first_scopes = {}, ambiguous = {};

	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		const struct sp_abstract_origin *origin = &dwarf->origins.v[id], *other;
		u64 *first;

		if (dwarf->scopes.v[id].parent || !origin->file)
			continue;
		first = sp_map__findnew(&first_scopes, dwarf->scopes.v[id].name);
		*first = *first ?: id;
		other = &dwarf->origins.v[*first];
		/* One header can have several paths, so its path alone proves nothing. */
		if (origin->file != other->file &&
		    (origin->in_main_file || origin->line != other->line))
			sp_map__findnew(&ambiguous, dwarf->scopes.v[id].name);
	}
	gcc->nr_ambiguous_names = ambiguous.nr;
	sp_map__exit(&first_scopes);
	sp_map__exit(&ambiguous);
}

/*
 * In version 3, each name has one file. Static functions with the same name in several files get
 * the suffixes that an LTO build would give them. Inlined instances do not, because GCC would then
 * not match them with their calls; their name has no file, so that it matches in every file.
 */
static void name_by_files(struct sp_gcc_scopes *gcc)
{
	struct sp_dwarf *dwarf = &gcc->program->dwarf;
	struct sp_string_pool *names = &gcc->program->names;
	struct sp_map file_numbers = {}, file_counts = {};

	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		u32 name = dwarf->scopes.v[id].name;
		u32 file = get_base_name(names, dwarf->origins.v[id].file);
		u64 *number = sp_map__findnew(&file_numbers, sp_pack_u32_pair(name, file));

		if (file && !*number)
			*number = ++*sp_map__findnew(&file_counts, name);
	}
	for (u32 id = 1; id < dwarf->scopes.nr; id++) {
		struct sp_scope *scope = &dwarf->scopes.v[id];
		u32 file = get_base_name(names, dwarf->origins.v[id].file);
		u32 number = sp_map__get(&file_numbers, sp_pack_u32_pair(scope->name, file));
		const char *name = sp_string_pool__get(names, scope->name);

		if (!file)
			continue;
		if (sp_map__get(&file_counts, scope->name) > 1) {
			char *text;

			if (scope->parent ||
			    !sp_gcc_name__is_symbol(name, dwarf->origins.v[id].is_cxx))
				continue;
			text = sp_asprintf("%s.lto_priv.%u", name, number - 1);
			scope->name = sp_string_pool__intern(names, text);
			free(text);
		}
		*sp_map__findnew(&gcc->files, scope->name) = file;
	}
	sp_map__exit(&file_numbers);
	sp_map__exit(&file_counts);
}

void sp_gcc_scopes__name_scopes(struct sp_gcc_scopes *gcc)
{
	name_by_symbols(gcc);
	if (gcc->version >= 3) {
		name_constructors(gcc);
		name_by_files(gcc);
	}
	count_ambiguous_names(gcc);
}
