// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/sideband.h"

#include <errno.h>
#include <linux/mman.h>
#include <linux/string.h>

#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/sample.h"
#include "util/sprofgen/base/message.h"
#include "util/sprofgen/session/build-id.h"
#include "util/sprofgen/session/kernel.h"
#include "util/sprofgen/session/locate.h"
#include "util/symbol_conf.h"
#include "util/thread.h"

static bool is_executable(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_MMAP2)
		return event->mmap2.prot & PROT_EXEC;
	return !(event->header.misc & PERF_RECORD_MISC_MMAP_DATA);
}

static bool is_anonymous(const union perf_event *event)
{
	const char *name = sp_mmap_record__get_name(event);

	if (event->header.type == PERF_RECORD_MMAP2 && (event->mmap2.flags & MAP_HUGETLB))
		return true;
	return is_anon_memory(name) || is_no_dso_memory(name) || strstarts(name, "[anon");
}

/* Returns NULL for a memfd that holds generated code. */
static struct sp_target *findnew_target(struct sp_sideband *sideband, const union perf_event *event,
					u64 time, struct machine *machine)
{
	const char *name = sp_mmap_record__get_name(event);
	struct sp_file_identity identity = { .build_id = sp_mmap_record__get_build_id(event) };
	struct sp_unconfirmed_mapping mapping = {
		.inode = sp_mmap_record__get_inode(event),
		.time = time,
		.is_deleted = sp_mapped_name__is_deleted(name),
	};
	char *path = sp_mapped_name__get_path(name);
	bool is_confirmed;

	if (!identity.build_id.size)
		identity = sp_identity_table__find(&sideband->identity_check.identities,
						   &mapping.inode, time);
	is_confirmed = sp_file_identity__get_id(&identity)->size;
	if (!is_confirmed)
		identity.build_id = sp_machine__get_build_id(machine, name);
	if (!is_confirmed && !identity.build_id.size && mapping.is_deleted)
		identity.build_id = sp_machine__get_build_id(machine, path);
	mapping.has_header_build_id = identity.build_id.size;

	if (sp_file_identity__get_id(&identity)->size || !strstarts(name, "/memfd:"))
		mapping.target =
			sp_target_registry__findnew_build(sideband->registry, path, &identity);
	if (!is_confirmed && mapping.target && mapping.target->image)
		sp_identity_check__add_mapping(&sideband->identity_check, &mapping);
	free(path);
	return mapping.target;
}

/* perf's DWARF unwinder and trace decoders know no code hash, and would read the recorded path. */
static void redirect_dso(struct machine *machine, const struct perf_record_mmap *record,
			 const struct sp_image *image)
{
	struct thread *thread = machine__find_thread(machine, record->pid, record->tid);
	struct map *map = thread ? maps__find(thread__maps(thread), record->start) : NULL;
	char *path = realpath(image->path, NULL);

	if (map && path && strcmp(dso__long_name(map__dso(map)), path))
		dso__set_long_name(map__dso(map), sp_strdup(path), /*name_allocated=*/true);
	free(path);
	map__put(map);
	thread__put(thread);
}

static void add_mapping(struct sp_sideband *sideband, const union perf_event *event, u64 time,
			struct machine *machine)
{
	const struct perf_record_mmap *record = &event->mmap;
	struct sp_mmap mmap = {
		.start = record->start,
		.size = record->len,
		.offset = record->pgoff,
	};

	if (!is_executable(event))
		return;
	if (!is_anonymous(event))
		mmap.target = findnew_target(sideband, event, time, machine);
	sp_timeline__mmap(sideband->timeline, record->pid, time, &mmap);
	if (sideband->updates_threads && mmap.target && mmap.target->image && !*symbol_conf.symfs &&
	    (!mmap.target->build_id.size ||
	     sp_mapped_name__is_deleted(sp_mmap_record__get_name(event))))
		redirect_dso(machine, record, mmap.target->image);
}

int sp_sideband__process(struct sp_sideband *sideband, union perf_event *event,
			 struct perf_sample *sample, struct machine *machine)
{
	u64 time = sample->time == SP_TIME_NOW ? 0 : sample->time;
	u16 misc = event->header.misc;
	bool is_mmap = event->header.type == PERF_RECORD_MMAP ||
		       event->header.type == PERF_RECORD_MMAP2;
	bool maps_kernel = is_mmap && sample->cpumode == PERF_RECORD_MISC_KERNEL;
	int err = 0;

	if (maps_kernel && machine__is_host(machine))
		sp_kernel__map(sideband, event, time, machine);
	if (maps_kernel || sideband->updates_threads)
		err = machine__process_event(machine, event, sample);
	if (err || !machine__is_host(machine))
		return err;
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!maps_kernel)
			add_mapping(sideband, event, time, machine);
		break;
	case PERF_RECORD_KSYMBOL:
		sp_kernel__add_code(sideband, event, time);
		break;
	case PERF_RECORD_COMM:
		if (misc & PERF_RECORD_MISC_COMM_EXEC)
			sp_timeline__exec(sideband->timeline, event->comm.pid, time);
		break;
	case PERF_RECORD_FORK:
		/* FORK_EXEC marks the records that perf synthesizes for running tasks. */
		if (event->fork.pid != event->fork.ppid && !(misc & PERF_RECORD_MISC_FORK_EXEC))
			sp_timeline__fork(sideband->timeline, event->fork.pid, time,
					  event->fork.ppid);
		break;
	case PERF_RECORD_EXIT:
		if (event->fork.pid == event->fork.tid)
			sp_timeline__exit_process(sideband->timeline, event->fork.pid);
		break;
	default:
		break;
	}
	return 0;
}

int sp_sideband__check_late_build_ids(struct sp_sideband *sideband, struct machine *machine)
{
	if (sideband->other_kernel)
		return sp_error(-ESTALE, "%s", sideband->other_kernel->error_message);
	sp_vec__for_each(pos, &sideband->registry->targets) {
		const struct sp_target *target = *pos;
		struct sp_build_id id;

		/* A code hash takes precedence over the build ID of a later file at its path. */
		if (!target->unverified || !target->image ||
		    (!target->build_id.size && sideband->identity_check.identities.entries.nr))
			continue;
		id = sp_machine__get_build_id(
			machine, strcmp(target->name, SP_VMLINUX) ? target->name : SP_KALLSYMS);
		if (id.size && !sp_build_id__equal(&id, &target->build_id))
			return sp_image__report_mismatch(target->image, "the recorded binary", &id,
							 "--binary");
	}
	return 0;
}
