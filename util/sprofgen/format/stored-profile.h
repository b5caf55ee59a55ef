/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile that was read from a file, in any format that a compiler reads. The counterpart of
 * LLVM's SampleProfileReader.
 *
 * A function that is known only by its MD5 hash has its GUID in decimal as its name, as in
 * llvm-profdata's output. sp_string_pool__get_guid() returns that GUID.
 */
#ifndef __SPROFGEN_FORMAT_STORED_PROFILE_H
#define __SPROFGEN_FORMAT_STORED_PROFILE_H

#include "util/sprofgen/base/cursor.h"
#include "util/sprofgen/format/gcov.h"

/* Followed by a number, it distinguishes static functions with the same name in an .afdo file. */
#define SP_GCOV_STATIC_SUFFIX ".lto_priv."

enum sp_profile_format {
	SP_FORMAT_UNKNOWN,
	SP_FORMAT_EXTBINARY,
	SP_FORMAT_BINARY, /* LLVM's older format without sections; only read */
	SP_FORMAT_TEXT,
	SP_FORMAT_GCC,
};

/**
 * struct sp_stored_profile - A profile with the properties of its file.
 * @path: The name of the file in messages; not owned.
 * @format: The format of the file.
 * @names: The string pool of @profile, which points to it, so the struct must not be moved.
 * @profile: The counts. A parent's id is below its children's. It is not finalized.
 * @compressed: Some section is compressed.
 * @uses_md5: Some function is known only by its GUID.
 * @has_unique_suffixes: The compiler keeps .__uniq. suffixes when it looks up a function.
 * @partial: The compiler does not treat a function without a profile as cold.
 * @gcov: The version and metadata, if @format is SP_FORMAT_GCC.
 */
struct sp_stored_profile {
	const char *path;
	enum sp_profile_format format;
	struct sp_string_pool names;
	struct sp_profile profile;
	bool compressed, uses_md5, has_unique_suffixes, partial;
	struct sp_gcov_metadata gcov;
};

/* Returns the format of a file that starts with @bytes. Text must start with a function header. */
enum sp_profile_format sp_profile_format__detect(struct sp_bytes bytes);
/* Returns the name of @format, as --format takes it. */
const char *sp_profile_format__get_name(enum sp_profile_format format);

/* Makes @stored an empty profile that messages call @path. */
void sp_stored_profile__init(struct sp_stored_profile *stored, const char *path);
void sp_stored_profile__exit(struct sp_stored_profile *stored);

/*
 * Initializes @stored from the file @path, or from standard input if @path is "-". Returns 0, or a
 * negative errno with a message. Call sp_stored_profile__exit() in both cases.
 */
int sp_stored_profile__read(struct sp_stored_profile *stored, const char *path);
/* Like sp_stored_profile__read(), for the contents of a file. */
int sp_stored_profile__parse(struct sp_stored_profile *stored, const char *path,
			     struct sp_bytes bytes);

/* Writes @stored in @stored->format, and finalizes it. Returns 0, or -errno with a message. */
int sp_stored_profile__write(struct sp_stored_profile *stored, struct sp_output *output,
			     unsigned int jobs);

#endif /* __SPROFGEN_FORMAT_STORED_PROFILE_H */
