// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/file-identity.h"

#include <inttypes.h>
#include <linux/string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "util/event.h"
#include "util/sprofgen/session/build-id.h"

#define BUILD_ID_PREFIX "[sprofgen:build-id:"
#define CODE_HASH_PREFIX "[sprofgen:code-hash:"
#define DELETED_SUFFIX " (deleted)"
/* FS_IOC_GETVERSION; linux/fs.h conflicts with the headers of the perf tree. */
#define GET_INODE_GENERATION _IOR('v', 1, long)

struct sp_file_identity sp_image__compute_identity(const struct sp_image *image)
{
	return (struct sp_file_identity){
		.build_id = image->build_id,
		.code_hash = sp_image__compute_code_hash(image),
	};
}

bool sp_file_identity__equal(const struct sp_file_identity *a, const struct sp_file_identity *b)
{
	return sp_build_id__equal(&a->build_id, &b->build_id) &&
	       sp_build_id__equal(&a->code_hash, &b->code_hash);
}

char *sp_image__check_identity(const struct sp_image *image,
			       const struct sp_file_identity *expected)
{
	struct sp_build_id code_hash;

	if (expected->build_id.size && !sp_build_id__equal(&image->build_id, &expected->build_id))
		return sp_image__format_mismatch(image, "the recorded binary", &expected->build_id,
						 "--binary");
	if (!expected->code_hash.size)
		return NULL;
	code_hash = sp_image__compute_code_hash(image);
	if (sp_build_id__equal(&code_hash, &expected->code_hash))
		return NULL;
	return sp_asprintf(
		"%s is not the build that was recorded: that had no build-id, and other code (hash %s). Pass the recorded build with --binary",
		image->path, expected->code_hash.text);
}

void sp_file_identity__append_record(const struct sp_file_identity *identity,
				     const struct sp_inode *inode, u64 time,
				     struct sp_buffer *buffer)
{
	const struct sp_build_id *id = sp_file_identity__get_id(identity);
	const char *prefix = identity->build_id.size ? BUILD_ID_PREFIX : CODE_HASH_PREFIX;
	char *inode_text = sp_inode__format(inode);
	char *name = sp_asprintf("%s%s:%" PRIu64 "]", prefix, inode_text, time);
	struct perf_record_header_build_id *record;
	size_t size = PERF_ALIGN(sizeof(*record) + strlen(name) + 1, sizeof(u64));

	record = memset(sp_vec__extend(buffer, size), 0, size);
	record->header.type = PERF_RECORD_HEADER_BUILD_ID;
	record->header.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_BUILD_ID_SIZE;
	record->header.size = size;
	record->pid = -1; /* the host */
	record->size = id->size;
	memcpy(record->data, id->data, id->size);
	memcpy(record->filename, name, strlen(name));
	free(name);
	free(inode_text);
}

static u32 *findnew_last_entry(struct sp_identity_table *table, const char *inode_text)
{
	return sp_vec__get_or_grow(&table->last_entry,
				   sp_string_pool__intern(&table->inodes, inode_text));
}

bool sp_identity_table__add(struct sp_identity_table *table,
			    const struct perf_record_header_build_id *record)
{
	struct sp_identity_entry entry = {};
	char *inode_text, *time_text;
	bool is_code_hash;
	u32 *last_entry;

	if (record->header.size <= sizeof(*record) ||
	    !memchr(record->filename, 0, record->header.size - sizeof(*record)))
		return false;
	is_code_hash = strstarts(record->filename, CODE_HASH_PREFIX);
	if (!is_code_hash && !strstarts(record->filename, BUILD_ID_PREFIX))
		return false;

	sp_build_id__init(is_code_hash ? &entry.identity.code_hash : &entry.identity.build_id,
			  record->data, record->size);
	inode_text = sp_strdup(record->filename +
			       strlen(is_code_hash ? CODE_HASH_PREFIX : BUILD_ID_PREFIX));
	time_text = strrchr(inode_text, ':');
	if (time_text) {
		*time_text = '\0';
		entry.time = strtoull(time_text + 1, NULL, 10);
		last_entry = findnew_last_entry(table, inode_text);
		entry.previous = *last_entry;
		sp_vec__push(&table->entries, entry);
		*last_entry = table->entries.nr;
	}
	free(inode_text);
	return true;
}

/*
 * Entries are in the order in which the file was read. The first also applies before its time, as
 * an earlier mapping can be in the buffer of another CPU.
 */
struct sp_file_identity sp_identity_table__find(struct sp_identity_table *table,
						const struct sp_inode *inode, u64 time)
{
	struct sp_file_identity identity = {};
	char *inode_text;

	if (!table->entries.nr)
		return identity;
	inode_text = sp_inode__format(inode);
	for (u32 next = *findnew_last_entry(table, inode_text); next;) {
		const struct sp_identity_entry *entry = &table->entries.v[next - 1];

		identity = entry->identity;
		next = entry->time <= time ? 0 : entry->previous;
	}
	free(inode_text);
	return identity;
}

void sp_identity_table__exit(struct sp_identity_table *table)
{
	sp_string_pool__exit(&table->inodes);
	sp_vec__free(&table->last_entry);
	sp_vec__free(&table->entries);
}

struct sp_inode sp_mmap_record__get_inode(const union perf_event *event)
{
	if (event->header.type != PERF_RECORD_MMAP2 ||
	    (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return (struct sp_inode){};
	return (struct sp_inode){
		.major = event->mmap2.maj,
		.minor = event->mmap2.min,
		.number = event->mmap2.ino,
		.generation = event->mmap2.ino_generation,
	};
}

char *sp_inode__format(const struct sp_inode *inode)
{
	return sp_asprintf("%u:%u:%" PRIu64 ":%" PRIu64, inode->major, inode->minor, inode->number,
			   inode->generation);
}

/* The device is not compared, because stat() reports another one on btrfs and overlayfs. */
bool sp_inode__matches_fd(const struct sp_inode *inode, int fd)
{
	struct stat status;
	/* File systems write an int, although the request is declared with a long. */
	u32 generation[2] = {};

	if (fstat(fd, &status) || status.st_ino != inode->number)
		return false;
	return !inode->generation || ioctl(fd, GET_INODE_GENERATION, generation) ||
	       generation[0] == inode->generation;
}

static size_t get_path_len(const char *name)
{
	size_t len = strlen(name), suffix_len = strlen(DELETED_SUFFIX);

	if (len > suffix_len && !strcmp(name + len - suffix_len, DELETED_SUFFIX))
		return len - suffix_len;
	return len;
}

bool sp_mapped_name__is_deleted(const char *name)
{
	return name[get_path_len(name)];
}

char *sp_mapped_name__get_path(const char *name)
{
	return sp_asprintf("%.*s", (int)get_path_len(name), name);
}

bool sp_mapped_name__equal(const char *a, const char *b)
{
	size_t len = get_path_len(a);

	return len == get_path_len(b) && !memcmp(a, b, len);
}
