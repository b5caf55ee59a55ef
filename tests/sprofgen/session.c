// SPDX-License-Identifier: GPL-2.0
/* Unit tests of util/sprofgen/session. */
#include "suite.h"
#include "util/sprofgen/session/timeline.h"

enum {
	NR_PIDS = 3,
	NR_PAGES = 12,
	NR_EVENTS = 40,
	PAGE = 4096
};

/* By time, pid and page: the pc that is mapped there, if any. */
static u32 expected_pcs[NR_EVENTS + 1][NR_PIDS][NR_PAGES];

static void apply_random_event(struct sp_timeline *timeline, struct sp_target *target, u32 time)
{
	u32 pid = get_random_below(NR_PIDS), first = get_random_below(NR_PAGES),
	    choice = get_random_below(8);
	u32 nr = 1 + get_random_below(NR_PAGES - first), offset = get_random_below(NR_PAGES);
	struct sp_mmap mmap = {
		.start = first * PAGE,
		.size = nr * PAGE,
		.offset = offset * PAGE,
		.target = target,
	};
	u32 *pages = expected_pcs[time][pid];

	memcpy(expected_pcs[time], expected_pcs[time - 1], sizeof(expected_pcs[0]));
	if (choice == 0) {
		sp_timeline__exec(timeline, pid, time);
		memset(pages, 0, sizeof(expected_pcs[0][0]));
	} else if (choice == 1) {
		sp_timeline__fork(timeline, pid, time, (pid + 1) % NR_PIDS);
		memcpy(pages, expected_pcs[time][(pid + 1) % NR_PIDS], sizeof(expected_pcs[0][0]));
	} else {
		sp_timeline__mmap(timeline, pid, time, &mmap);
		for (u32 i = 0; i < nr; i++)
			pages[first + i] = SP_PC_FIRST + (offset + i) * PAGE;
	}
}

/* A page that was unmapped at @time had no sample, so any result is valid for it. */
static int check_address_space(struct sp_timeline *timeline, u32 time, u32 pid)
{
	const struct sp_address_space *space = sp_timeline__find_space(timeline, pid, time);

	for (u32 page = 0; page < NR_PAGES; page++) {
		const struct sp_mapping *mapping = sp_address_space__find(space, page * PAGE);
		u32 pc = mapping ? mapping->pc + (page * PAGE - mapping->start) : SP_PC_NONE;

		CHECK(pc == expected_pcs[time][pid][page] ||
		      (time < NR_EVENTS && !expected_pcs[time][pid][page]));
	}
	return TEST_OK;
}

DEFINE_CASE(timeline)
{
	struct sp_code_range segment = { .pc = SP_PC_FIRST, .size = 2 * NR_PAGES * PAGE };
	struct sp_image image = { .segments = { &segment, 1, 1 } };
	struct sp_target target = { .image = &image };

	for (int iteration = 0; iteration < 300; iteration++) {
		struct sp_timeline *timeline = sp_timeline__new();

		for (u32 time = 1; time <= NR_EVENTS; time++) {
			apply_random_event(timeline, &target, time);
			CHECK(!check_address_space(timeline, get_random_below(time + 1),
						   get_random_below(NR_PIDS)));
		}
		for (u32 i = 0; i < (NR_EVENTS + 1) * NR_PIDS; i++)
			CHECK(!check_address_space(timeline, i / NR_PIDS, i % NR_PIDS));
		sp_timeline__delete(timeline);
	}
	return TEST_OK;
}
