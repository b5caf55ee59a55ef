/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An output file that replaces the existing one only once it is complete. Writers append to its
 * buffer. The first write error is stored, and sp_output__flush() reports it.
 */
#ifndef __SPROFGEN_BASE_OUTPUT_FILE_H
#define __SPROFGEN_BASE_OUTPUT_FILE_H

#include <linux/list.h>

#include "util/sprofgen/base/buffer.h"
#include "util/sprofgen/base/output-path.h"

#define SP_OUTPUT_BUFFER_SIZE (256 * 1024)

/**
 * struct sp_output - an output that is being written
 * @buffer: the bytes that are not yet written to @fd
 * @name: the name that the user gave, for messages
 * @destination: the file that @name resolves to
 * @temporary_path: the file that is written instead until the commit, or NULL
 * @fd: the open file, or -1
 * @sink: if not NULL, the output is appended to this buffer instead of a file
 * @err: the errno of the first failed write, or 0
 * @list: the node in the list of temporary files to remove if the process ends early
 */
struct sp_output {
	struct sp_buffer buffer;
	char *name;
	struct sp_destination destination;
	char *temporary_path;
	int fd;
	struct sp_buffer *sink;
	int err;
	struct list_head list;
};

/*
 * Opens @name, which is "-" for standard output. Needs sp_output__exit() either way. This and the
 * next two functions return a negative errno, with a message.
 */
int sp_output__open(struct sp_output *output, const char *name);
/* Writes the rest of the buffer, and closes the file. An existing file is still unchanged. */
int sp_output__flush(struct sp_output *output);
/* Flushes, and renames the temporary file to the destination. */
int sp_output__commit(struct sp_output *output);
/* Frees @output, and removes its temporary file unless it was committed. */
void sp_output__exit(struct sp_output *output);

/* Writes and empties the buffer. */
void sp_output__write_buffer(struct sp_output *output);

/* Writers call this periodically, to bound the size of the buffer. */
static inline void sp_output__write_if_full(struct sp_output *output)
{
	if (output->buffer.nr >= SP_OUTPUT_BUFFER_SIZE)
		sp_output__write_buffer(output);
}

#endif /* __SPROFGEN_BASE_OUTPUT_FILE_H */
