// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/convert/rebuild-flags.h"

#include <linux/string.h>

#include "util/sprofgen/convert/compilers.h"

#define CLANG_PROBE_FLAGS "-fpseudo-probe-for-profiling"
#define CLANG_LINE_FLAGS "-fdebug-info-for-profiling"
#define CLANG_UNIQUE_FLAGS " -funique-internal-linkage-names"
#define CLANG_FS_FLAGS " -mllvm -enable-fs-discriminator -mllvm -improved-fs-discriminator"
#define CLANG_FRAME_FLAGS " -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"

#define RUSTC_FRAME_FLAGS " -Cforce-frame-pointers=yes"
#define RUSTC_LEGACY_FLAGS "-Zunstable-options -Csymbol-mangling-version=legacy"
#define RUSTC_V0_FLAGS "-Csymbol-mangling-version=v0"

static bool has_unique_names(const struct sp_profile *profile)
{
	sp_profile__for_each_sampled(id, profile) {
		if (strstr(sp_string_pool__get(profile->names, sp_profile__get_name(profile, id)),
			   ".__uniq."))
			return true;
	}
	return false;
}

static void add_clang_command(struct sp_conversion *conversion, bool keep_frame_pointers)
{
	const struct sp_profile *profile = &conversion->profile;
	struct sp_output_summary *summary = &conversion->summary;
	/* Pseudo probes imply unique names. */
	bool needs_unique_names = !profile->by_probes && has_unique_names(profile);

	sp_output_summary__add_next(summary,
				    "rebuild with clang -g %s%s%s%s -fprofile-sample-use=%s",
				    profile->by_probes ? CLANG_PROBE_FLAGS : CLANG_LINE_FLAGS,
				    needs_unique_names ? CLANG_UNIQUE_FLAGS : "",
				    profile->flow_sensitive ? CLANG_FS_FLAGS : "",
				    keep_frame_pointers ? CLANG_FRAME_FLAGS : "",
				    summary->quoted_path);
}

/**
 * struct rust_symbols - the mangling schemes of a binary's Rust functions
 * @nr_legacy: the number of symbols with the legacy mangling
 * @nr_v0: the number of symbols with the v0 mangling
 * @std_is_legacy: the precompiled standard library has the legacy mangling
 * @std_is_v0: it has the v0 mangling
 */
struct rust_symbols {
	size_t nr_legacy, nr_v0;
	bool std_is_legacy, std_is_v0;
};

/* A legacy name is "_ZN", a path, "17h", a hash of 16 hexadecimal digits, and "E". */
static bool is_legacy_rust_name(const char *name)
{
	if (!strstarts(name, "_ZN"))
		return false;
	while ((name = strstr(name, "17h"))) {
		name += strlen("17h");
		if (strspn(name, "0123456789abcdef") == 16 && name[16] == 'E')
			return true;
	}
	return false;
}

static void count_rust_symbol(void *arg, const GElf_Sym *sym, const char *name)
{
	struct rust_symbols *symbols = arg;
	/* This function is neither generic nor inlined, so it is always precompiled. */
	bool is_std = strstr(name, "4core9panicking9panic_fmt");

	if (GELF_ST_TYPE(sym->st_info) != STT_FUNC)
		return;
	if (is_legacy_rust_name(name)) {
		symbols->nr_legacy++;
		symbols->std_is_legacy |= is_std;
	} else if (strstarts(name, "_R") && !strstr(name, "7___rustc")) {
		/* The allocator shims in the crate __rustc are v0 under either option. */
		symbols->nr_v0++;
		symbols->std_is_v0 |= is_std;
	}
}

/* If the binary has both manglings, that of the user's crates is not the standard library's. */
static bool has_v0_mangling(const struct sp_binary_files *files)
{
	struct rust_symbols symbols = {};

	sp_image__visit_symbols(files->debug ?: files->image, count_rust_symbol, &symbols);
	if (symbols.std_is_v0)
		return !symbols.nr_legacy;
	if (symbols.std_is_legacy)
		return symbols.nr_v0 > 0;
	return symbols.nr_v0 > symbols.nr_legacy;
}

/*
 * A stable rustc accepts -Z options only with RUSTC_BOOTSTRAP=1, which also changes the default
 * mangling, so the command selects the recorded one. Without -g, rustc ignores the profile.
 */
static void add_rustc_command(struct sp_conversion *conversion, bool keep_frame_pointers)
{
	struct sp_output_summary *summary = &conversion->summary;
	bool is_v0 = has_v0_mangling(&conversion->request.files);

	sp_output_summary__add_next(
		summary,
		"rebuild with RUSTC_BOOTSTRAP=1 rustc -g -Zdebug-info-for-profiling %s%s -Zprofile-sample-use=%s",
		is_v0 ? RUSTC_V0_FLAGS : RUSTC_LEGACY_FLAGS,
		keep_frame_pointers ? RUSTC_FRAME_FLAGS : "", summary->quoted_path);
}

void sp_conversion__add_rebuild_commands(struct sp_conversion *conversion)
{
	struct sp_output_summary *summary = &conversion->summary;
	unsigned int compilers = sp_find_compilers(&conversion->program);
	bool by_probes = conversion->profile.by_probes;
	bool has_rust = compilers & SP_COMPILER_RUSTC;
	/* The next iteration records the rebuilt binary, and needs the same callchains. */
	bool keep_frame_pointers = conversion->has_callchains;

	if (by_probes || !has_rust || (compilers & SP_COMPILER_CLANG))
		add_clang_command(conversion, keep_frame_pointers);
	if (has_rust && !by_probes)
		add_rustc_command(conversion, keep_frame_pointers);
	if (has_rust && by_probes)
		sp_output_summary__add_note(
			summary,
			"the Rust code has no pseudo probes; for rustc, convert again with --use-dwarf-correlation");
	if (compilers == SP_COMPILER_GCC)
		sp_output_summary__add_note(
			summary,
			"GCC built this binary; to rebuild with GCC, convert with --format=gcc");
	else if (compilers & SP_COMPILER_GCC)
		sp_output_summary__add_note(
			summary,
			"GCC built some of the sampled code; for that code, convert again with --format=gcc");
	if (conversion->program.dwarf.has_cross_unit_inlining && !has_rust)
		sp_output_summary__add_note(
			summary,
			"the binary was built with LTO, so also pass the profile to the link command");
}
