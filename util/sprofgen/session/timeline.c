// SPDX-License-Identifier: GPL-2.0
/*
 * The lifetime of a process is divided into epochs. One ends at an exec, at the reuse of the pid,
 * and when a mapping replaces another. A mapping at unused addresses does not end an epoch, because
 * no earlier sample can have an address in it.
 */
#include "util/sprofgen/session/timeline.h"

#include "util/sprofgen/session/mapping-tree.h"

/*
 * The current mappings are in @tree, in @space, or in both. A process has a tree only from its
 * first own mapping to its exit, so a forked child costs no memory for what it inherits.
 */
struct process {
	DECLARE_VEC(struct epoch {
		u64 end_time;
		const struct sp_address_space *space;
	}) epochs;
	struct rb_root tree;
	const struct sp_address_space *space;
};

struct sp_timeline {
	struct sp_map by_pid; /* from 1 + pid to 1 + the index in @processes */
	DECLARE_VEC(struct process) processes;
	struct process kernel;
	DECLARE_VEC(const struct sp_address_space *) spaces;
	struct sp_index space_index;
	struct sp_arena arena;

	/* Scratch space. */
	struct sp_mappings all, neighbors, pieces;
	DECLARE_VEC(u32) next_of_target;
};

struct sp_timeline *sp_timeline__new(void)
{
	return sp_calloc(1, sizeof(struct sp_timeline));
}

static void free_process(struct process *process)
{
	sp_vec__free(&process->epochs);
	sp_mapping_tree__clear(&process->tree);
}

void sp_timeline__delete(struct sp_timeline *timeline)
{
	sp_vec__for_each(process, &timeline->processes)
		free_process(process);
	free_process(&timeline->kernel);
	sp_map__exit(&timeline->by_pid);
	sp_vec__free(&timeline->processes);
	sp_vec__free(&timeline->spaces);
	sp_index__exit(&timeline->space_index);
	sp_arena__exit(&timeline->arena);
	sp_vec__free(&timeline->all);
	sp_vec__free(&timeline->neighbors);
	sp_vec__free(&timeline->pieces);
	sp_vec__free(&timeline->next_of_target);
	free(timeline);
}

/* The result is valid until the next call. */
static struct process *findnew_process(struct sp_timeline *timeline, u32 pid)
{
	u64 *index = sp_map__findnew(&timeline->by_pid, pid + 1ULL);

	if (!*index)
		*index = timeline->processes.nr + 1;
	return sp_vec__get_or_grow(&timeline->processes, *index - 1);
}

/* Links the mappings of each target into a ring, and returns a hash of all @mappings. */
static u32 link_mappings(struct sp_timeline *timeline, struct sp_mappings *mappings)
{
	u32 hash = 0;

	for (u32 i = mappings->nr; i--;)
		*sp_vec__get_or_grow(&timeline->next_of_target, mappings->v[i].target->index) = i;
	for (u32 i = mappings->nr; i--;) {
		struct sp_mapping *mapping = &mappings->v[i];
		u32 *next = &timeline->next_of_target.v[mapping->target->index];

		mapping->next = (s32)(*next - i);
		*next = i;
		hash = sp_hash(hash + mapping->start + mapping->target->index);
	}
	return hash;
}

static u32 get_space_flags(const struct sp_image *image)
{
	return SP_SPACE_IMAGES | (image->patches.thunks.nr ? SP_SPACE_THUNKS : 0) |
	       (image->machine == EM_AARCH64 ? SP_SPACE_SIGNED : 0);
}

/* If exactly one target in @space has an image, returns its largest mapping. */
static const struct sp_mapping *find_only_mapping(const struct sp_address_space *space)
{
	const struct sp_mapping *largest = NULL;

	sp_vec__for_each(mapping, space) {
		if (!mapping->pc)
			continue;
		if (largest && largest->target != mapping->target)
			return NULL;
		if (!largest || mapping->size > largest->size)
			largest = mapping;
	}
	return largest;
}

static const struct sp_address_space *new_space(struct sp_timeline *timeline,
						const struct sp_mappings *mappings)
{
	size_t size = mappings->nr * sizeof(*mappings->v);
	struct sp_address_space *space = sp_arena__alloc(&timeline->arena, sizeof(*space) + size);

	space->v = size ? memcpy(space + 1, mappings->v, size) : NULL;
	space->nr = mappings->nr;
	sp_vec__for_each(mapping, space)
		space->flags |= mapping->pc ? get_space_flags(mapping->target->image) : 0;
	space->only_mapping = find_only_mapping(space);
	return space;
}

static bool has_mappings(const struct sp_address_space *space, const struct sp_mappings *mappings)
{
	return space->nr == mappings->nr &&
	       (!space->nr || !memcmp(space->v, mappings->v, space->nr * sizeof(*space->v)));
}

/* Equal spaces are shared, so reloading a plugin in a loop adds none. */
static const struct sp_address_space *get_current_space(struct sp_timeline *timeline,
							struct process *process)
{
	struct sp_mappings *all = &timeline->all;
	u32 id;

	if (likely(process->space))
		return process->space;
	sp_mapping_tree__list_around(&process->tree, 0, UINT64_MAX, all);
	id = sp_index__intern(&timeline->space_index, link_mappings(timeline, all), known,
			      has_mappings(timeline->spaces.v[known], all));
	if (id >= timeline->spaces.nr)
		*sp_vec__get_or_grow(&timeline->spaces, id) = new_space(timeline, all);
	process->space = timeline->spaces.v[id];
	return process->space;
}

static void end_epoch(struct sp_timeline *timeline, struct process *process, u64 time)
{
	const struct sp_address_space *space = get_current_space(timeline, process);

	if (space->nr)
		sp_vec__push(&process->epochs, { .end_time = time, .space = space });
}

/* @space is NULL for an empty address space. */
static void replace_space(struct sp_timeline *timeline, u32 pid, u64 time,
			  const struct sp_address_space *space)
{
	struct process *process = findnew_process(timeline, pid);

	end_epoch(timeline, process, time);
	sp_mapping_tree__clear(&process->tree);
	process->space = space;
}

void sp_timeline__exec(struct sp_timeline *timeline, u32 pid, u64 time)
{
	replace_space(timeline, pid, time, NULL);
}

void sp_timeline__fork(struct sp_timeline *timeline, u32 pid, u64 time, u32 parent)
{
	replace_space(timeline, pid, time,
		      get_current_space(timeline, findnew_process(timeline, parent)));
}

void sp_timeline__exit_process(struct sp_timeline *timeline, u32 pid)
{
	struct process *process = findnew_process(timeline, pid);

	get_current_space(timeline, process);
	sp_mapping_tree__clear(&process->tree);
}

/* Each segment is placed by its own file offset, because no single load bias fits them all. */
static void split_file_mapping(struct sp_mappings *pieces, const struct sp_mmap *mmap)
{
	struct sp_mapping piece = {
		.start = mmap->start,
		.size = mmap->size,
		.target = mmap->target,
	};

	if (!mmap->target->image) {
		sp_mappings__add_part(pieces, piece, 0, UINT64_MAX);
		return;
	}
	sp_vec__for_each(segment, &mmap->target->image->segments) {
		u64 skipped = segment->offset < mmap->offset ? mmap->offset - segment->offset : 0;

		if (skipped >= segment->size)
			continue;
		piece.start = sp_sat_add(mmap->start, segment->offset + skipped - mmap->offset);
		piece.size = segment->size - skipped;
		piece.pc = segment->pc + skipped;
		sp_mappings__add_part(pieces, piece, mmap->start, mmap->start + mmap->size);
	}
}

/*
 * Some servers copy their text onto huge pages at the same address. Anonymous memory within the
 * address range of a segment in @neighbors is treated as such a copy.
 */
static void split_anon_mapping(struct sp_mappings *pieces, const struct sp_mmap *mmap,
			       const struct sp_mappings *neighbors)
{
	sp_vec__for_each(mapping, neighbors) {
		if (!mapping->pc)
			continue;
		sp_vec__for_each(segment, &mapping->target->image->segments) {
			struct sp_mapping whole = {
				.start = mapping->start - (mapping->pc - segment->pc),
				.size = segment->size,
				.target = mapping->target,
				.pc = segment->pc,
				.anon_remapped = true,
			};

			if (mapping->pc - segment->pc < segment->size)
				sp_mappings__add_part(pieces, whole, mmap->start,
						      mmap->start + mmap->size);
		}
	}
}

static bool overlaps_any(const struct sp_mappings *mappings, u64 start, u64 end)
{
	sp_vec__for_each(mapping, mappings) {
		if (mapping->start < end && mapping->start + mapping->size > start)
			return true;
	}
	return false;
}

/* Adds @timeline->pieces to @tree. Where they overlap, the piece that starts first is used. */
static void insert_pieces(struct sp_timeline *timeline, struct rb_root *tree)
{
	struct sp_mappings *disjoint = &timeline->all;
	u64 covered_end = 0;

	disjoint->nr = 0;
	sp_vec__sort_by(&timeline->pieces, start);
	sp_vec__for_each(piece, &timeline->pieces) {
		sp_mappings__add_part(disjoint, *piece, covered_end, UINT64_MAX);
		covered_end = max(covered_end, piece->start + piece->size);
	}
	sp_vec__for_each(piece, disjoint)
		sp_mapping_tree__insert(tree, piece);
}

static void add_mmap(struct sp_timeline *timeline, struct process *process, u64 time,
		     const struct sp_mmap *mmap)
{
	u64 end = mmap->start + mmap->size;
	bool replaces;

	if (end <= mmap->start)
		return;
	if (process->space && RB_EMPTY_ROOT(&process->tree)) {
		sp_vec__for_each(mapping, process->space)
			sp_mapping_tree__insert(&process->tree, mapping);
	}
	sp_mapping_tree__list_around(&process->tree, mmap->start, end, &timeline->neighbors);
	replaces = overlaps_any(&timeline->neighbors, mmap->start, end);

	timeline->pieces.nr = 0;
	if (mmap->target)
		split_file_mapping(&timeline->pieces, mmap);
	else if (process != &timeline->kernel)
		split_anon_mapping(&timeline->pieces, mmap, &timeline->neighbors);
	if (!timeline->pieces.nr && !replaces)
		return;
	if (replaces) {
		end_epoch(timeline, process, time);
		sp_mapping_tree__unmap(&process->tree, mmap->start, end);
	}
	insert_pieces(timeline, &process->tree);
	process->space = NULL;
}

void sp_timeline__mmap(struct sp_timeline *timeline, u32 pid, u64 time, const struct sp_mmap *mmap)
{
	add_mmap(timeline, findnew_process(timeline, pid), time, mmap);
}

/*
 * The size of a module includes its data, which is at other addresses. Without the module's file,
 * its code is assumed to end at the next mapping at the latest.
 */
void sp_timeline__kernel_mmap(struct sp_timeline *timeline, u64 time, const struct sp_mmap *mmap)
{
	struct sp_mmap code = *mmap;

	if (mmap->target && !mmap->target->image) {
		sp_mapping_tree__list_around(&timeline->kernel.tree, code.start, code.start + 1,
					     &timeline->neighbors);
		sp_vec__for_each(mapping, &timeline->neighbors) {
			if (mapping->start > code.start)
				code.size = min(code.size, mapping->start - code.start);
		}
	}
	add_mmap(timeline, &timeline->kernel, time, &code);
}

static const struct sp_address_space *find_space_at(struct sp_timeline *timeline,
						    struct process *process, u64 time)
{
	size_t epoch = process->epochs.nr;

	if (time != SP_TIME_NOW)
		epoch = sp_vec__lower_bound(&process->epochs, end_time, time + 1);
	if (epoch < process->epochs.nr)
		return process->epochs.v[epoch].space;
	return get_current_space(timeline, process);
}

const struct sp_address_space *sp_timeline__find_space(struct sp_timeline *timeline, u32 pid,
						       u64 time)
{
	return find_space_at(timeline, findnew_process(timeline, pid), time);
}

const struct sp_address_space *sp_timeline__find_kernel_space(struct sp_timeline *timeline,
							      u64 time)
{
	return find_space_at(timeline, &timeline->kernel, time);
}
