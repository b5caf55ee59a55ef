// SPDX-License-Identifier: GPL-2.0
#include "util/sprofgen/gen/inline-stacks.h"

static u32 intern_stack(struct sp_inline_stacks *table, struct sp_inline_stack stack)
{
	const struct sp_inline_stack *all = table->stacks.v;
	u32 id = sp_index__intern(
		&table->index, sp_hash3(stack.parent, stack.location, stack.truncates_context),
		known,
		all[known].parent == stack.parent && all[known].location == stack.location &&
			all[known].truncates_context == stack.truncates_context);

	if (id == table->stacks.nr) {
		if (stack.parent) {
			stack.frame = sp_profile__findnew_callsite(table->profile, stack.location,
								   all[stack.parent].name);
			stack.depth = all[stack.parent].depth + 1;
		}
		sp_vec__push(&table->stacks, stack);
	}
	return id;
}

u32 sp_inline_stacks__findnew(struct sp_inline_stacks *table, u32 parent, u32 line,
			      u32 discriminator, u32 name)
{
	/* See folded-profiles.h. */
	if (!parent && table->profile->has_contexts &&
	    sp_folds__has_name(&table->program->folds, name))
		return sp_inline_stacks__findnew_orphan(table, name);
	return intern_stack(table,
			    (struct sp_inline_stack){
				    .parent = parent,
				    .name = name,
				    .location = sp_profile__findnew_location(table->profile, line,
									     discriminator, name),
				    .truncates_context = table->stacks.v[parent].truncates_context,
			    });
}

u32 sp_inline_stacks__findnew_orphan(struct sp_inline_stacks *table, u32 name)
{
	return intern_stack(
		table, (struct sp_inline_stack){
			       .name = name,
			       .location = sp_profile__findnew_location(table->profile, 0, 0, name),
			       .truncates_context = true,
		       });
}

void sp_inline_stacks__init(struct sp_inline_stacks *table, struct sp_profile *profile,
			    const struct sp_program *program, const struct sp_counts *counts,
			    const struct sp_gen_config *config)
{
	*table = (struct sp_inline_stacks){ .profile = profile,
					    .program = program,
					    .config = config };
	sp_vec__get_or_grow(&table->stacks, 0);
	if (profile->has_contexts && config->infer_tail_calls)
		table->tail_calls = sp_tail_call_graph__new(program, counts);

	table->named = sp_new_array(table->named, counts->named_calls.nr);
	for (u32 id = 1; id < counts->named_calls.nr; id++) {
		const struct sp_named_call *call = &counts->named_calls.v[id];
		u32 name = sp_string_pool__intern(
			profile->names, sp_string_pool__get(&counts->callers, call->function));

		table->named[id] = (struct sp_inline_location){
			.inline_stack = sp_inline_stacks__findnew(table, 0, 0, 0, name),
			.line = call->line,
			.discriminator = call->discriminator,
		};
	}
}

void sp_inline_stacks__exit(struct sp_inline_stacks *table)
{
	sp_vec__free(&table->stacks);
	sp_index__exit(&table->index);
	sp_tail_call_graph__delete(table->tail_calls);
	free(table->named);
}
