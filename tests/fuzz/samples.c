// SPDX-License-Identifier: GPL-2.0
/* The input is a sequence of mmap, fork, exec and sample events of the test program. */
#include "fuzz.h"
#include "util/sprofgen/session/timeline.h"
#include "util/sprofgen/unwind/unwinder.h"

#define LOAD_ADDRESS 0x400000

/* Mostly returns an instruction of the program, since other addresses reach little code. */
static u64 read_address(struct sp_cursor *cursor, struct sp_target *target)
{
	const struct sp_code_range *text = &target->image->segments.v[0];
	u32 selector = sp_cursor__read_le(cursor, 2), pc = text->pc + selector % text->size;

	if (selector >> 12 == 15)
		return sp_cursor__read_le(cursor, 8);
	while (selector >> 12 && pc > text->pc &&
	       !sp_insn_cache__get_size(sp_target__get_insn_cache(target), pc))
		pc--;
	return LOAD_ADDRESS + text->offset + pc - text->pc;
}

static void add_sample(struct sp_unwinder *unwinder, struct sp_cursor *cursor,
		       struct sp_target *target, const struct sp_address_space *space)
{
	static const struct sp_address_space empty_space;
	u32 nr_branches = sp_cursor__read_le(cursor, 1) % 70 + 1;
	u32 callchain_bits = sp_cursor__read_le(cursor, 1);
	struct sp_sample *sample = sp_calloc(
		1, sizeof(*sample) + (2 * nr_branches + callchain_bits % 16) * sizeof(u64));
	u64 *addresses = (u64 *)sample->branches;

	*sample = (struct sp_sample){
		.space = space,
		.kernel = &empty_space,
		.ip = read_address(cursor, target),
		.period = 1ULL << sp_cursor__read_le(cursor, 1) % 64,
		.mispredicted = callchain_bits,
		.nr_branches = nr_branches,
		.nr_callchain = callchain_bits % 16,
		.flags = callchain_bits ? SP_SAMPLE_CALLCHAIN : 0,
	};
	for (u32 i = 0; i < 2 * nr_branches + sample->nr_callchain; i++)
		addresses[i] = read_address(cursor, target);
	sp_unwinder__add(unwinder, sample);
	free(sample);
}

static void replay_events(struct sp_cursor *cursor, struct sp_timeline *timeline,
			  struct sp_unwinder *unwinder, struct sp_target *target)
{
	struct sp_mmap mmap = { .start = LOAD_ADDRESS, .size = 1 << 20, .target = target };

	sp_timeline__mmap(timeline, 0, 0, &mmap);
	for (u64 time = 1; sp_cursor__remaining(cursor); time++) {
		u32 selector = sp_cursor__read_le(cursor, 1), pid = selector >> 6;

		if (selector % 16 == 0) {
			mmap.start = read_address(cursor, target);
			mmap.size = sp_cursor__read_uleb128(cursor);
			mmap.offset = sp_cursor__read_uleb128(cursor);
			mmap.target = selector & 16 ? target : NULL;
			sp_timeline__mmap(timeline, pid, time, &mmap);
		} else if (selector % 16 == 1) {
			sp_timeline__fork(timeline, pid, time, selector >> 4 & 3);
		} else if (selector % 16 == 2) {
			sp_timeline__exec(timeline, pid, time);
		} else {
			add_sample(unwinder, cursor, target,
				   sp_timeline__find_space(timeline, pid, time - selector % 4));
		}
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct sp_cursor cursor = sp_cursor__from_bytes((struct sp_bytes){ data, size });
	u32 option_bits = sp_cursor__read_le(&cursor, 2);
	struct sp_unwind_config config = { .policy = sp_count_policy__get(option_bits & 256) };
	struct sp_targets targets = {};
	struct sp_target *target = sp_targets__add(&targets, "program", &(struct sp_build_id){});
	struct sp_timeline *timeline = sp_timeline__new();
	struct sp_sample_stats stats = {};
	struct sp_unwinder *unwinder = sp_unwinder__new(&config, &stats, 1);

	target->image = fuzz__open_program();
	replay_events(&cursor, timeline, unwinder, target);
	sp_unwinder__delete(unwinder);
	fuzz__convert(target, option_bits);
	sp_timeline__delete(timeline);
	sp_sample_stats__exit(&stats);
	sp_targets__exit(&targets);
	return 0;
}
