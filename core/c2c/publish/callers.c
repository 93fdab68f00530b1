/* The user's own source line for an access that a library or a system header makes for them. */
#include "c2c/publish/naming.h"
#include "language.h"

#include <string.h>

/* NULL in a library, in a system header, and without debug information. */
static const struct lm_source *users_source(struct lm_c2c *c2c, const struct lm_mapping *mapping,
					    uint64_t address)
{
	const struct lm_source *source;

	if (c2c->options.no_source || lm_c2c_is_system_library(mapping))
		return NULL;
	source = lm_source_user(lm_resolver_source(c2c->resolver, mapping, address));
	return source && !source->system ? source : NULL;
}

/*
 * The innermost of the user's frames on the row's most frequent call path or, in a program without
 * debug information, the innermost outside the libraries. NULL for none.
 */
static struct lm_site *find_caller(struct lm_c2c *c2c, const struct lm_row *row,
				   const struct lm_source **source)
{
	const struct lm_tally_entry *best = &row->stacks.entries[0];
	struct lm_site *found = NULL;

	for (uint32_t i = 1; i < row->stacks.count; i++)
		if (row->stacks.entries[i].first > best->first)
			best = &row->stacks.entries[i];
	for (const struct lm_frame *frame = lm_c2c_frame(c2c, best->id); frame->callee;
	     frame = lm_c2c_frame(c2c, frame->callee)) {
		struct lm_site *site = frame->site;
		/* A return address may belong to the line after the call. */
		const struct lm_source *line =
			users_source(c2c, site->mapping, site->code.address - 1);

		if (line || (!*source && lm_c2c_is_system_library(row->site->mapping) &&
			     !lm_c2c_is_system_library(site->mapping))) {
			found = site;
			*source = line;
		}
	}
	return found;
}

int lm_c2c_publish_call(struct lm_c2c *c2c, struct lm_site *site, const struct lm_source *source,
			const struct lm_c2c_code **published)
{
	struct lm_c2c_code *code = lm_c2c_allocate(c2c, 1, sizeof(*code));

	if (!code || lm_c2c_name_site(c2c, site, false))
		return -ENOMEM;
	*code = site->code;
	code->language = source ? source->language : LM_LANGUAGE_UNKNOWN;
	*published = code;
	return lm_c2c_spell_source(c2c, c2c->options.no_source ? NULL : source, &code->source);
}

int lm_c2c_credit_caller(struct lm_c2c *c2c, const struct lm_row *row, struct lm_c2c_access *access)
{
	const struct lm_source *source = NULL;
	struct lm_site *caller;

	if (!row->stacks.count || users_source(c2c, row->site->mapping, row->site->code.address))
		return 0;
	caller = find_caller(c2c, row, &source);
	if (!caller)
		return 0;
	if (lm_c2c_publish_call(c2c, caller, source, &access->caller))
		return -ENOMEM;
	return source && lm_c2c_is_inferred(c2c)
		       ? lm_c2c_publish_call(c2c, row->site, source, &access->code)
		       : 0;
}
