// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/session/build-id.h"

#include <errno.h>

#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/sprofgen/base/message.h"

struct sp_build_id sp_dso__get_build_id(struct dso *dso)
{
	struct sp_build_id id = {};

	if (dso && dso__has_build_id(dso))
		sp_build_id__init(&id, dso__bid(dso)->data, dso__bid(dso)->size);
	return id;
}

struct sp_build_id sp_machine__get_build_id(struct machine *machine, const char *name)
{
	struct dso *dso = dsos__find(&machine->dsos, name, /*cmp_short=*/false);
	struct sp_build_id id = sp_dso__get_build_id(dso);

	dso__put(dso);
	return id;
}

struct sp_build_id sp_mmap_record__get_build_id(const union perf_event *event)
{
	struct sp_build_id id = {};

	if (event->header.type == PERF_RECORD_MMAP2 &&
	    (event->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		sp_build_id__init(&id, event->mmap2.build_id, event->mmap2.build_id_size);
	return id;
}

const char *sp_mmap_record__get_name(const union perf_event *event)
{
	if (event->header.type == PERF_RECORD_MMAP)
		return event->mmap.filename;
	return event->mmap2.filename;
}

static const char *get_text(const struct sp_build_id *id)
{
	return id->size ? id->text : "none";
}

char *sp_image__format_mismatch(const struct sp_image *image, const char *owner,
				const struct sp_build_id *expected, const char *option)
{
	return sp_asprintf(
		"%s has build-id %s, but %s has build-id %s. Pass the matching file with %s",
		image->path, get_text(&image->build_id), owner, get_text(expected), option);
}

int sp_image__report_mismatch(const struct sp_image *image, const char *owner,
			      const struct sp_build_id *expected, const char *option)
{
	char *message = sp_image__format_mismatch(image, owner, expected, option);

	sp_print_error("%s", message);
	free(message);
	return -ESTALE;
}
