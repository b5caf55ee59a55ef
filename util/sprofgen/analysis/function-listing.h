/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of one function of a stored profile, summed over its instances. */
#ifndef __SPROFGEN_ANALYSIS_FUNCTION_LISTING_H
#define __SPROFGEN_ANALYSIS_FUNCTION_LISTING_H

#include "util/sprofgen/analysis/binary-outline.h"
#include "util/sprofgen/profile/function-index.h"

/**
 * struct sp_listed_location - A location, or a callee at a location.
 * @location: The location.
 * @has_count: Some instance has a count for it.
 * @count: The executions of the location, or the calls of the callee.
 * @inlined_samples: The total samples of the callee where it is an inlinee.
 */
struct sp_listed_location {
	struct sp_line_location location;
	bool has_count;
	u64 count, inlined_samples;
};

/**
 * struct sp_function_listing - The counts of a function.
 * @name: The function, in the string pool of the profile.
 * @locations: Sorted by line and discriminator. Callees follow their location, by descending count.
 * @file: The path of its source file in the debug info, or NULL. The program owns it.
 * @first_line: The line of its declaration.
 * @pc: An instruction from @file, or SP_PC_NONE.
 * @line_counts: By line, from @first_line: the largest count on the line.
 */
struct sp_function_listing {
	u32 name;
	DECLARE_VEC(struct sp_listed_location) locations;
	const char *file;
	u32 first_line, pc;
	DECLARE_VEC(struct sp_line_count {
		bool has_count;
		u64 count;
	}) line_counts;
};

void sp_function_listing__init(struct sp_function_listing *listing,
			       const struct sp_function_index *index, u32 name);
void sp_function_listing__exit(struct sp_function_listing *listing);

/*
 * Sets @file, @first_line, @pc and @line_counts from @function of the binary, whose program must
 * have lines. Returns false if the debug info does not describe the function.
 */
bool sp_function_listing__map_to_source(struct sp_function_listing *listing,
					struct sp_binary_outline *outline, u32 function);

#endif /* __SPROFGEN_ANALYSIS_FUNCTION_LISTING_H */
