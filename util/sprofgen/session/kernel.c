// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/kernel.h"

#include <linux/string.h>

#include "util/dso.h"
#include "util/env.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sprofgen/session/build-id.h"
#include "util/sprofgen/session/locate.h"
#include "util/sprofgen/unwind/sample.h"

struct symbol_lookup {
	const char *name;
	u64 address;
};

static void match_symbol(void *arg, const GElf_Sym *sym, const char *name)
{
	struct symbol_lookup *lookup = arg;

	if (!strcmp(name, lookup->name))
		lookup->address = sym->st_value;
}

/*
 * Returns the offset by which KASLR moved the kernel. perf stores the run-time address of @symbol
 * in the pgoff field of @record. If @image lacks @symbol, it is assumed to start the text.
 */
static u64 find_kaslr_offset(const struct sp_image *image, const struct perf_record_mmap *record,
			     const char *symbol)
{
	struct symbol_lookup lookup = {
		.name = symbol,
		.address = image->base + image->text.v[0].pc,
	};

	sp_image__visit_symbols(image, match_symbol, &lookup);
	return (sp_is_kernel_address(record->pgoff) ? record->pgoff : record->start) -
	       lookup.address;
}

/* The mapping in @record ends with .text, but the file can have code beyond it. */
static void add_segments(struct sp_sideband *sideband, const struct perf_record_mmap *record,
			 u64 time, struct sp_target *target, u64 load_offset)
{
	struct sp_mmap mmap = {
		.start = record->start,
		.size = min(record->len, ~record->start),
		.target = target,
	};

	if (!target->image) {
		sp_timeline__kernel_mmap(sideband->timeline, time, &mmap);
		return;
	}
	sp_vec__for_each(segment, &target->image->segments) {
		mmap.start = target->image->base + segment->pc + load_offset;
		mmap.size = segment->size;
		mmap.offset = segment->offset;
		if (sp_is_kernel_address(mmap.start))
			sp_timeline__kernel_mmap(sideband->timeline, time, &mmap);
	}
}

static void map_vmlinux(struct sp_sideband *sideband, const struct perf_record_mmap *record,
			u64 time, struct machine *machine, const char *symbol,
			struct sp_build_id id)
{
	struct sp_target_registry *registry = sideband->registry;
	struct dso *dso = dsos__find_kernel_dso(&machine->dsos);
	struct sp_target *target;

	if (!id.size)
		id = sp_machine__get_build_id(machine, SP_KALLSYMS);
	/* perf record --vmlinux lists the kernel by path. perf can mistake a .ko.zst for it. */
	if (!id.size && dso && !sp_locate__module_len(dso__long_name(dso)))
		id = sp_dso__get_build_id(dso);
	dso__put(dso);
	sp_target_registry__set_release(registry, machine->env ? machine->env->os_release : NULL);
	target = sp_target_registry__findnew(registry, SP_VMLINUX, &id);
	if (registry->vmlinux && registry->vmlinux != registry->requested &&
	    target != registry->vmlinux)
		sideband->other_kernel = target;
	registry->kernel_is_mapped = true;
	add_segments(sideband, record, time, target,
		     target->image ? find_kaslr_offset(target->image, record, symbol) : 0);
}

/* @path is the module's file if perf record found it, and otherwise "[name]". */
static void map_module(struct sp_sideband *sideband, const struct perf_record_mmap *record,
		       u64 time, struct machine *machine, const char *path, struct sp_build_id id)
{
	char *name = *path == '[' ? sp_asprintf("%.*s.ko", (int)strcspn(path + 1, "]"), path + 1) :
				    sp_asprintf("%.*s", sp_locate__module_len(path), path);
	struct sp_target *target;

	if (!id.size)
		id = sp_machine__get_build_id(machine, path);
	target = sp_target_registry__findnew(sideband->registry, name, &id);
	if (!target->image || target->image->is_module)
		add_segments(sideband, record, time, target, record->start - SP_PC_FIRST);
	free(name);
}

void sp_kernel__map(struct sp_sideband *sideband, const union perf_event *event, u64 time,
		    struct machine *machine)
{
	const char *name = sp_mmap_record__get_name(event);
	struct sp_build_id id = sp_mmap_record__get_build_id(event);

	/* kptr_restrict makes addresses zero. */
	if (!sp_is_kernel_address(event->mmap.start))
		return;
	if (strstarts(name, SP_KALLSYMS))
		map_vmlinux(sideband, &event->mmap, time, machine, name + strlen(SP_KALLSYMS), id);
	else if (*name == '[' || sp_locate__module_len(name))
		map_module(sideband, &event->mmap, time, machine, name, id);
}

void sp_kernel__add_code(struct sp_sideband *sideband, const union perf_event *event, u64 time)
{
	struct sp_mmap mmap = { .start = event->ksymbol.addr, .size = event->ksymbol.len };

	if (!(event->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		sp_timeline__kernel_mmap(sideband->timeline, time, &mmap);
}
