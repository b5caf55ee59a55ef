/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries that the inputs refer to, each with its counts. */
#ifndef __SPROFGEN_COUNTS_TARGET_H
#define __SPROFGEN_COUNTS_TARGET_H

#include "util/sprofgen/binary/insn-cache.h"
#include "util/sprofgen/counts/counts.h"

/**
 * struct sp_target - one build of a binary, for which a profile may be written
 * @index: position in struct sp_targets
 * @name: the path at which it was first seen mapped; owned
 * @build_id: can be empty
 * @is_executable: it is a program, not a shared library
 * @image: owned; NULL if the binary is not selected or not usable
 * @error_message: why it is not usable, and the remedy; owned
 * @unverified: some input matched it by path only
 * @insn_cache: see sp_target__get_insn_cache()
 * @nr_ip_samples: the number of samples whose IP is in it
 * @nr_mid_insn_addrs: the number of branch addresses that are in the middle of an instruction
 * @nr_branches: the number of branch entries with an address in it
 * @anon_match_score: among samples on anonymous pages, the number that match its instructions
 *	minus the number that do not
 * @counts: owned
 *
 * While samples are being counted, the members from @insn_cache on belong to the unwinder's thread.
 */
struct sp_target {
	u32 index;
	char *name;
	struct sp_build_id build_id;
	bool is_executable;
	struct sp_image *image;
	char *error_message;
	bool unverified;

	struct sp_insn_cache insn_cache;
	u64 nr_ip_samples;
	u64 nr_mid_insn_addrs;
	u64 nr_branches;
	s64 anon_match_score;
	struct sp_counts counts;
};

DEFINE_VEC(sp_targets, struct sp_target *);

struct sp_target *sp_targets__add(struct sp_targets *targets, const char *name,
				  const struct sp_build_id *build_id);
void sp_targets__exit(struct sp_targets *targets);

/* Most mapped files are never sampled, so the cache is initialized on first use. */
static inline struct sp_insn_cache *sp_target__get_insn_cache(struct sp_target *target)
{
	if (unlikely(!target->insn_cache.insn_flags))
		sp_insn_cache__init(&target->insn_cache, target->image);
	return &target->insn_cache;
}

/*
 * If @target is unverified and its branches do not match the instructions of its image, return an
 * error message, which the caller frees. Otherwise return NULL.
 */
char *sp_target__check_code_match(const struct sp_target *target);
/* Returns the fraction of the sampled branches or addresses that do not match the image. */
double sp_target__get_mismatch_fraction(const struct sp_target *target);

#endif /* __SPROFGEN_COUNTS_TARGET_H */
