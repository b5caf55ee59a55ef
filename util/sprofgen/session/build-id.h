/* SPDX-License-Identifier: GPL-2.0 */
/* Reads build IDs from perf's records and DSOs, and reports a mismatch between two of them. */
#ifndef __SPROFGEN_SESSION_BUILD_ID_H
#define __SPROFGEN_SESSION_BUILD_ID_H

#include "util/sprofgen/binary/image.h"

struct dso;
struct machine;
union perf_event;

/* These return an empty build ID if the recording has none. @dso may be NULL. */
struct sp_build_id sp_dso__get_build_id(struct dso *dso);
struct sp_build_id sp_machine__get_build_id(struct machine *machine, const char *name);
struct sp_build_id sp_mmap_record__get_build_id(const union perf_event *event);

/* Returns the file name in an MMAP or MMAP2 record. The two types share all earlier fields. */
const char *sp_mmap_record__get_name(const union perf_event *event);

/**
 * sp_image__format_mismatch() - Describe a file that is not the expected build.
 * @image: The file that was found.
 * @owner: What has the @expected build ID, such as "the recorded binary".
 * @expected: The build ID that @image should have.
 * @option: The command-line option that names the correct file.
 *
 * Return: An error message, which the caller frees.
 */
char *sp_image__format_mismatch(const struct sp_image *image, const char *owner,
				const struct sp_build_id *expected, const char *option);
/* Prints the message of sp_image__format_mismatch(), and returns -ESTALE. */
int sp_image__report_mismatch(const struct sp_image *image, const char *owner,
			      const struct sp_build_id *expected, const char *option);

#endif /* __SPROFGEN_SESSION_BUILD_ID_H */
