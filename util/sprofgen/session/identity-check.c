// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/identity-check.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/event.h"
#include "util/sample.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/unwind/sample.h"

#define MAX_CALLCHAINS 4096
/* Fewer invalid return addresses than this can come from samples in a prolog. */
#define MIN_INVALID_RETURNS 3
/* The number of bytes at the start of a function that are searched for the frame setup. */
#define MAX_PROLOG_SIZE 32

/* How likely it is that a target is not the build that ran, in increasing order. */
enum doubt {
	DOUBT_NONE,
	/* It has the build ID that was at the path when the recording ended. */
	DOUBT_HEADER_BUILD_ID,
	DOUBT_NO_INODE, /* the recording has nothing to compare with the file */
	DOUBT_OTHER_FILE, /* it is a copy, or its modification time has changed */
	DOUBT_REBUILT, /* a new file has been created at the recorded path */
	DOUBT_DELETED, /* the file that ran had already been replaced */
};

/*
 * The largest share of mismatches that is accepted for each enum doubt. The right build has few:
 * from hardware errata, data among the code, signal frames and samples in a prolog.
 */
static const double max_mismatch_fractions[] = {
	[DOUBT_HEADER_BUILD_ID] = 0.10, [DOUBT_NO_INODE] = 0.05, [DOUBT_OTHER_FILE] = 0.02,
	[DOUBT_REBUILT] = 0.02,		[DOUBT_DELETED] = 0.02,
};

struct evidence {
	struct sp_target *target;
	enum doubt doubt;
	u32 nr_callchains, nr_invalid_callchains;
};

/* Indexed by target. */
DEFINE_VEC(evidence_list, struct evidence);

void sp_identity_check__add_mapping(struct sp_identity_check *check,
				    const struct sp_unconfirmed_mapping *mapping)
{
	char *inode_text = sp_inode__format(&mapping->inode);
	char *key =
		sp_asprintf("%u %d %s", mapping->target->index, mapping->is_deleted, inode_text);

	if (sp_string_pool__intern(&check->keys, key) > check->mappings.nr)
		sp_vec__push(&check->mappings, *mapping);
	free(key);
	free(inode_text);
}

void sp_identity_check__keep_callchain(struct sp_identity_check *check,
				       const struct perf_sample *sample)
{
	struct sp_checked_callchain callchain = { .time = sample->time, .pid = sample->pid };

	for (u64 i = 0; i < sample->callchain->nr && callchain.nr_frames < SP_CHECKED_FRAMES; i++) {
		if (!sp_is_kernel_address(sample->callchain->ips[i]))
			callchain.frames[callchain.nr_frames++] = sample->callchain->ips[i];
	}
	if (check->callchains.nr == MAX_CALLCHAINS) {
		check->callchains.nr /= 2;
		for (size_t i = 0; i < check->callchains.nr; i++)
			check->callchains.v[i] = check->callchains.v[2 * i];
		check->stride_mask = 2 * check->stride_mask + 1;
	}
	sp_vec__push(&check->callchains, callchain);
}

static enum doubt compare_file(const char *path, const struct sp_inode *inode, u64 start_time)
{
	struct stat status;
	bool is_same, is_newer;
	int fd;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return DOUBT_OTHER_FILE;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	is_same = fd >= 0 && sp_inode__matches_fd(inode, fd);
	if (fd >= 0)
		close(fd);
	is_newer = sp_timespec__to_nsec(&status.st_mtim) > start_time;
	if (is_same)
		return is_newer ? DOUBT_OTHER_FILE : DOUBT_NONE;
	return is_newer ? DOUBT_REBUILT : DOUBT_OTHER_FILE;
}

static enum doubt assess_mapping(const struct sp_unconfirmed_mapping *mapping, u64 start_time)
{
	const struct sp_target *target = mapping->target;
	enum doubt doubt;

	if (mapping->is_deleted)
		return DOUBT_DELETED;
	if (!mapping->inode.number)
		return mapping->has_header_build_id ? DOUBT_NONE : DOUBT_NO_INODE;
	doubt = compare_file(target->image->path, &mapping->inode, start_time);
	if (doubt == DOUBT_NONE)
		return doubt;
	if (!mapping->has_header_build_id)
		return strcmp(target->image->path, target->name) ? DOUBT_OTHER_FILE : doubt;
	if (compare_file(target->name, &mapping->inode, start_time) == DOUBT_NONE)
		return DOUBT_NONE;
	return DOUBT_HEADER_BUILD_ID;
}

/* Without timestamps, an identity record is read after the mapping that it describes. */
static bool apply_late_identity(struct sp_identity_check *check,
				const struct sp_unconfirmed_mapping *mapping)
{
	struct sp_file_identity expected =
		sp_identity_table__find(&check->identities, &mapping->inode, mapping->time);
	struct sp_target *target = mapping->target;

	if (!sp_file_identity__get_id(&expected)->size)
		return false;
	target->error_message = sp_image__check_identity(target->image, &expected);
	return true;
}

/* In a function without a frame pointer, the next entry of a callchain can be any value. */
static bool has_frame_pointer(struct sp_insn_cache *cache, u32 pc)
{
	static const u8 mov_rsp_to_rbp[] = { 0x48, 0x89, 0xe5 };
	struct sp_bytes prolog;
	u32 start = pc;

	if (cache->image->machine != EM_X86_64)
		return true;
	while (start > SP_PC_FIRST && !sp_insn_cache__starts_function(cache, start))
		start--;
	prolog = sp_insn_cache__get_bytes(cache, start);
	prolog.size = min_t(size_t, prolog.size, MAX_PROLOG_SIZE);
	prolog.size = min_t(size_t, prolog.size, pc - start);
	return prolog.data &&
	       memmem(prolog.data, prolog.size, mov_rsp_to_rbp, sizeof(mov_rsp_to_rbp));
}

/* Counts @callchain for the first doubted target that has a caller and its callee in it. */
static void check_callchain(const struct sp_checked_callchain *callchain,
			    struct sp_timeline *timeline, struct evidence_list *list)
{
	const struct sp_address_space *space =
		sp_timeline__find_space(timeline, callchain->pid, callchain->time);
	struct evidence *counted = NULL, *callee = NULL;

	for (u32 i = 0; i < callchain->nr_frames; i++) {
		const struct sp_mapping *mapping =
			sp_address_space__find(space, callchain->frames[i]);
		struct evidence *evidence = NULL;
		struct sp_insn_cache *cache;
		bool is_valid;
		u32 pc;

		if (mapping && mapping->pc && !mapping->anon_remapped &&
		    mapping->target->index < list->nr)
			evidence = &list->v[mapping->target->index];
		if (!evidence || !evidence->doubt || (counted && evidence != counted)) {
			callee = NULL;
			continue;
		}
		cache = sp_target__get_insn_cache(mapping->target);
		pc = mapping->pc + (callchain->frames[i] - mapping->start);
		is_valid = !i || sp_insn_cache__find_call_before(cache, pc) != SP_PC_NONE;
		if (callee == evidence && !counted) {
			counted = evidence;
			counted->nr_callchains++;
		}
		if (!is_valid && callee == evidence)
			evidence->nr_invalid_callchains++;
		if (!is_valid)
			break;
		callee = has_frame_pointer(cache, pc) ? evidence : NULL;
	}
}

static char *format_mismatch(const struct sp_target *target, double fraction, const char *problem)
{
	return sp_asprintf(
		"%s is not the build that was recorded: %.0f%% of the %s. Pass the recorded build with --binary, or record again with 'perf sprofgen record', which keeps a copy",
		target->image->path, 100 * fraction, problem);
}

/* Returns an error message, which the caller frees, or NULL if the target is accepted. */
static char *judge_target(const struct evidence *evidence, bool is_requested)
{
	const struct sp_target *target = evidence->target;
	double max_fraction = max_mismatch_fractions[evidence->doubt];
	double fraction = sp_target__get_mismatch_fraction(target);
	bool has_branches = target->counts.ranges.nr > 1;
	/* If all instructions have one size, any sample IP is on a boundary. */
	bool has_fixed_size = sp_arch__find(target->image->machine)->min_insn_size > 1;

	if (fraction > max_fraction)
		return format_mismatch(target, fraction,
				       "sampled addresses do not match its instructions");
	fraction = (double)evidence->nr_invalid_callchains / (evidence->nr_callchains ?: 1);
	if (fraction > max_fraction && evidence->nr_invalid_callchains >= MIN_INVALID_RETURNS)
		return format_mismatch(
			target, fraction,
			"callchains have a return address that follows no call in it");
	if (has_branches || evidence->nr_callchains || is_requested ||
	    evidence->doubt < DOUBT_REBUILT || !target->counts.samples)
		return NULL;
	if (evidence->doubt == DOUBT_DELETED || has_fixed_size)
		return sp_asprintf(
			"%s is not the file that was recorded, and the recording has no build-id, branches or callchains that show it to be the same build. If it is, pass it with --binary",
			target->image->path);
	sp_note(
		"Note:     %s is newer than the recording and has no recorded build-id; it is used because every sample matches its instructions",
		target->image->path);
	return NULL;
}

void sp_identity_check__run(struct sp_identity_check *check, struct sp_timeline *timeline,
			    u64 start_time, const struct sp_target *requested)
{
	struct evidence_list list = {};
	bool has_doubt = false;

	sp_vec__for_each(mapping, &check->mappings) {
		struct sp_target *target = mapping->target;
		struct evidence *evidence;

		if (target->error_message || !target->nr_branches ||
		    apply_late_identity(check, mapping))
			continue;
		evidence = sp_vec__get_or_grow(&list, target->index);
		evidence->target = target;
		evidence->doubt = max(evidence->doubt, assess_mapping(mapping, start_time));
		has_doubt |= evidence->doubt != DOUBT_NONE;
	}
	for (size_t i = 0; has_doubt && i < check->callchains.nr; i++)
		check_callchain(&check->callchains.v[i], timeline, &list);
	sp_vec__for_each(evidence, &list) {
		struct sp_target *target = evidence->target;

		if (evidence->doubt && !target->error_message)
			target->error_message = judge_target(evidence, target == requested);
	}
	sp_vec__free(&list);
}

void sp_identity_check__exit(struct sp_identity_check *check)
{
	sp_identity_table__exit(&check->identities);
	sp_string_pool__exit(&check->keys);
	sp_vec__free(&check->mappings);
	sp_vec__free(&check->callchains);
}
