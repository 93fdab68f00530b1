/* The user's own source line for an access that a library or a system header makes for them. */
#include "c2c/publish/naming.h"
#include "language.h"

#include <string.h>

static bool is_system_code(struct lm_c2c *c2c, const struct lm_mapping *mapping, uint64_t address)
{
	const struct lm_source *source;

	if (!mapping || starts_with(mapping->path, "/lib") ||
	    starts_with(mapping->path, "/usr/lib"))
		return true;
	source = lm_source_user(lm_resolver_source(c2c->resolver, mapping, address));
	return !source || source->system;
}

/* The innermost of the user's frames on the row's most frequent call path; NULL for none. */
static const struct lm_source *find_caller(struct lm_c2c *c2c, const struct lm_row *row)
{
	const struct lm_tally_entry *best = &row->stacks.entries[0];
	const struct lm_source *found = NULL;

	for (uint32_t i = 1; i < row->stacks.count; i++)
		if (row->stacks.entries[i].first > best->first)
			best = &row->stacks.entries[i];
	for (const struct lm_frame *frame = lm_c2c_frame(c2c, best->id); frame->callee;
	     frame = lm_c2c_frame(c2c, frame->callee)) {
		const struct lm_site *site = frame->site;
		/* A return address may belong to the line after the call. */
		uint64_t call = site->code.address - 1;

		if (!is_system_code(c2c, site->mapping, call))
			found = lm_source_user(
				lm_resolver_source(c2c->resolver, site->mapping, call));
	}
	return found;
}

int lm_c2c_credit_caller(struct lm_c2c *c2c, const struct lm_row *row, struct lm_c2c_access *access)
{
	const struct lm_source *caller;
	struct lm_c2c_code *code;

	if (!lm_c2c_is_inferred(c2c) || c2c->options.no_source || !row->stacks.count ||
	    !is_system_code(c2c, row->site->mapping, row->site->code.address))
		return 0;
	caller = find_caller(c2c, row);
	if (!caller)
		return 0;
	code = lm_c2c_allocate(c2c, 1, sizeof(*code));
	if (!code)
		return -ENOMEM;
	*code = *access->code;
	access->code = code;
	return lm_c2c_spell_source(c2c, caller, &code->source);
}
