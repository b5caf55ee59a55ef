/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Identity records, which tell which build a mapping without a build ID refers to.
 *
 * perf sprofgen record writes them as PERF_RECORD_HEADER_BUILD_ID records, which every perf can
 * read. The file name in such a record is
 *
 *	[sprofgen:KIND:MAJOR:MINOR:INODE:GENERATION:TIME]
 *
 * KIND is "build-id" or "code-hash". The next four numbers are those of the MMAP2 record, and TIME
 * is its timestamp. The name is not a path, so other tools never compare a file with a code hash.
 */
#ifndef __SPROFGEN_SESSION_FILE_IDENTITY_H
#define __SPROFGEN_SESSION_FILE_IDENTITY_H

#include <linux/time64.h>
#include <time.h>

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/string-pool.h"
#include "util/sprofgen/binary/image.h"

struct perf_record_header_build_id;
union perf_event;

/**
 * struct sp_file_identity - Identifies a build. At most one field is set; none if it is unknown.
 * @build_id: The GNU build ID.
 * @code_hash: For a file without a build ID, the result of sp_image__compute_code_hash().
 */
struct sp_file_identity {
	struct sp_build_id build_id, code_hash;
};

/**
 * struct sp_inode - The file in an MMAP2 record. All zeroes if the record has no inode.
 * @major: The major device number.
 * @minor: The minor device number.
 * @number: The inode number.
 * @generation: Distinguishes files that reuse @number. It is 0 in synthesized records.
 */
struct sp_inode {
	u32 major, minor;
	u64 number, generation;
};

/**
 * struct sp_identity_table - The identity records of a recording. All zeroes is an empty table.
 * @inodes: The result of sp_inode__format() for each inode.
 * @last_entry: For each id in @inodes, 1 + the index of its last entry.
 * @entries: The records. Each links to the previous one of its inode, as @last_entry does.
 */
struct sp_identity_table {
	struct sp_string_pool inodes;
	DECLARE_VEC(u32) last_entry;
	DECLARE_VEC(struct sp_identity_entry {
		struct sp_file_identity identity;
		u64 time;
		u32 previous;
	}) entries;
};

struct sp_file_identity sp_image__compute_identity(const struct sp_image *image);
/* Returns an error message, which the caller frees, or NULL if @expected is empty or matches. */
char *sp_image__check_identity(const struct sp_image *image,
			       const struct sp_file_identity *expected);
bool sp_file_identity__equal(const struct sp_file_identity *a, const struct sp_file_identity *b);

/* Returns the field that is set, which is also the file's key in the build ID cache. */
static inline const struct sp_build_id *
sp_file_identity__get_id(const struct sp_file_identity *identity)
{
	return identity->build_id.size ? &identity->build_id : &identity->code_hash;
}

/* Appends to @buffer a record that gives @identity to the mappings of @inode from @time on. */
void sp_file_identity__append_record(const struct sp_file_identity *identity,
				     const struct sp_inode *inode, u64 time,
				     struct sp_buffer *buffer);

/* Returns false if @record is an ordinary build ID record. */
bool sp_identity_table__add(struct sp_identity_table *table,
			    const struct perf_record_header_build_id *record);
/* Returns the identity of @inode when it was mapped at @time. It is empty if unknown. */
struct sp_file_identity sp_identity_table__find(struct sp_identity_table *table,
						const struct sp_inode *inode, u64 time);
void sp_identity_table__exit(struct sp_identity_table *table);

struct sp_inode sp_mmap_record__get_inode(const union perf_event *event);
/* The caller frees the result. */
char *sp_inode__format(const struct sp_inode *inode);
bool sp_inode__matches_fd(const struct sp_inode *inode, int fd);

static inline u64 sp_timespec__to_nsec(const struct timespec *time)
{
	return (u64)time->tv_sec * NSEC_PER_SEC + time->tv_nsec;
}

/* The kernel appends " (deleted)" to the name of a file that was unlinked or replaced. */
bool sp_mapped_name__is_deleted(const char *name);
/* Returns @name without that suffix. The caller frees it. */
char *sp_mapped_name__get_path(const char *name);
/* Compares two names without that suffix. */
bool sp_mapped_name__equal(const char *a, const char *b);

#endif /* __SPROFGEN_SESSION_FILE_IDENTITY_H */
