#include "c2c/publish/naming.h"

#include "c2c/passes/count.h"
#include "symbol/structs.h"

#include <stdio.h>
#include <string.h>

#define INSTANCE_LIMIT 8

int lm_c2c_spell_source(struct lm_c2c *c2c, const struct lm_source *source, const char **text)
{
	size_t size = source && source->file ? strlen(source->file) + sizeof(":4294967295") : 0;
	char *spelled = size ? lm_c2c_allocate(c2c, 1, size) : NULL;

	if (spelled)
		snprintf(spelled, size, "%s:%u", source->file, source->line);
	*text = spelled;
	return size && !spelled ? -ENOMEM : 0;
}

int lm_c2c_name_site(struct lm_c2c *c2c, struct lm_site *site, bool with_source)
{
	const struct lm_mapping *mapping = site->mapping;
	struct lm_c2c_code *code = &site->code;
	const struct lm_source *source;

	if (!site->has_symbol) {
		const struct lm_symbol *symbol =
			lm_resolver_symbol(c2c->resolver, mapping, code->address);

		site->has_symbol = true;
		code->symbol = symbol ? symbol->name : NULL;
		code->object = mapping ? mapping->name : NULL;
		code->object_offset = code->address;
		if (mapping && mapping->kind == LM_MAPPING_FILE)
			code->object_offset += mapping->offset - mapping->start;
	}
	if (!with_source || site->has_source)
		return 0;
	site->has_source = true;
	source = lm_resolver_source(c2c->resolver, mapping, code->address);
	code->language = source ? source->language : LM_LANGUAGE_UNKNOWN;
	return lm_c2c_spell_source(c2c, source ? lm_source_user(source) : NULL, &code->source);
}

/* A heap or stack object has no name, but the pointer that led to it has a type. */
static const struct lm_field *field_by_pointer(struct lm_c2c *c2c, const struct lm_row *row)
{
	static const enum lm_base_kind kinds[] = { [LM_ORIGIN_FRAME] = LM_BASE_SLOT,
						   [LM_ORIGIN_GLOBAL] = LM_BASE_GLOBAL,
						   [LM_ORIGIN_REGISTER] = LM_BASE_REGISTER };
	const struct lm_access *access = lm_c2c_traced_access(c2c, row);
	const struct lm_field *field = NULL;
	uint64_t ip = row->site->code.address;

	if (access->base_register != LM_NO_REGISTER) {
		LM_OPTIONS(lm_operand_origin, origin, .kind = LM_BASE_REGISTER,
			   .dwarf_register = access->base_register,
			   .displacement = access->displacement, .width = access->width,
			   .indexed = access->flags & LM_ACCESS_INDEXED,
			   .element = access->flags & LM_ACCESS_ELEMENT);

		field = lm_resolver_operand_field(c2c->resolver, row->site->mapping, ip, &origin);
	}
	if (!field && access->origin != LM_ORIGIN_UNKNOWN && access->origin < ARRAY_SIZE(kinds)) {
		bool global = access->origin == LM_ORIGIN_GLOBAL;
		LM_OPTIONS(lm_operand_origin, origin, .kind = kinds[access->origin],
			   .dwarf_register = access->origin_register,
			   .slot = (int64_t)((global ? ip : 0) + access->origin_place),
			   .displacement = access->origin_displacement, .width = access->width,
			   .indexed = access->flags & LM_ACCESS_ORIGIN_INDEXED,
			   .element = access->flags & LM_ACCESS_ORIGIN_ELEMENT);

		field = lm_resolver_operand_field(c2c->resolver, row->site->mapping, ip, &origin);
	}
	return field;
}

/* A hardware sample has no registers. */
static bool has_unknown_index(struct lm_c2c *c2c, const struct lm_row *row)
{
	return !lm_c2c_is_inferred(c2c) && lm_c2c_traced_access(c2c, row)->flags &
						   (LM_ACCESS_INDEXED | LM_ACCESS_ORIGIN_INDEXED);
}

/*
 * Whether an access of @width may be to another member of @field's object. A compiler may move a
 * member's offset into the index, and the displacement then points at the wrong one.
 */
static bool has_lookalike(struct lm_c2c *c2c, const struct lm_field *field, unsigned int width)
{
	const unsigned int most_fields = 4096;
	uint64_t offset = 0;

	for (unsigned int i = 0; i < most_fields && offset < field->object_size; i++) {
		const struct lm_field *other =
			lm_resolver_sibling_field(c2c->resolver, field, offset);

		if (!other || (!other->padding && (other->size == width || field->size != width) &&
			       strcmp(other->name, field->name) != 0))
			return true;
		offset = MAX(other->start + other->size, offset + 1);
	}
	return offset < field->object_size;
}

/* It sees the user's memory as its allocator's chunks, or by the names of its own parameters. */
static bool is_c_library(const struct lm_mapping *mapping)
{
	return mapping &&
	       (starts_with(mapping->name, "libc.so") || starts_with(mapping->name, "libc-2.") ||
		starts_with(mapping->name, "libpthread"));
}

/* The innermost struct that @field is in, or NULL. */
static const struct lm_struct *innermost_struct(const struct lm_field *field)
{
	struct lm_struct_instance found[INSTANCE_LIMIT];
	size_t count = lm_field_structs(field, found, INSTANCE_LIMIT);

	return count ? found[count - 1].type : NULL;
}

/* What was allocated through a pointer to its header or its base is used as what it really is. */
static bool contradicts(const struct lm_field *used, const struct lm_field *allocated)
{
	const struct lm_struct *ours = innermost_struct(used),
			       *theirs = innermost_struct(allocated);

	if (!ours || (ours->declared && ours->declared->system) ||
	    starts_with(ours->name, "alloc::") || starts_with(ours->name, "core::"))
		return false;
	return !theirs || ours->name != theirs->name;
}

static const struct lm_field *find_field(struct lm_c2c *c2c, const struct lm_row *row,
					 struct lm_c2c_access *access)
{
	unsigned int width = row->key.inexact ? 0 : row->access.width;
	const struct lm_field *field =
		lm_resolver_field(c2c->resolver, row->data, row->access.address, width);
	const struct lm_field *used = NULL;

	if (field)
		return field;
	if (width && !is_c_library(row->site->mapping))
		used = field_by_pointer(c2c, row);
	/* A library's own name for its caller's number tells the user nothing. */
	if (used && lm_c2c_is_system_library(row->site->mapping) && !innermost_struct(used))
		used = NULL;
	if (used && has_unknown_index(c2c, row) && has_lookalike(c2c, used, width))
		return NULL;
	if (access->allocation)
		field = lm_c2c_allocation_field(access->allocation, row->access.address, width,
						&access->expression);
	if (field && !(used && contradicts(used, field)))
		return field;
	access->expression = NULL;
	return used;
}

int lm_c2c_give_field(struct lm_c2c *c2c, struct lm_c2c_access *access,
		      const struct lm_field *field)
{
	struct lm_struct_instance found[INSTANCE_LIMIT];
	size_t count = lm_field_structs(field, found, INSTANCE_LIMIT);
	const struct lm_c2c_instance **list = lm_c2c_allocate(c2c, count, sizeof(*list));
	struct lm_c2c_instance *instances = lm_c2c_allocate(c2c, count, sizeof(*instances));

	if (!list || !instances)
		return -ENOMEM;
	access->field = field->name;
	access->type = field->type;
	access->object = field->object;
	access->object_offset = (int64_t)(access->offset - field->offset);
	for (size_t i = 0; i < count; i++) {
		instances[i] =
			(struct lm_c2c_instance){ found[i].type,
						  access->object_offset + (int64_t)found[i].start };
		list[i] = &instances[i];
	}
	access->instances = list;
	access->instance_count = count;
	return 0;
}

int lm_c2c_name_access(struct lm_c2c *c2c, const struct lm_row *row, struct lm_c2c_access *access,
		       const struct lm_field **named)
{
	if (lm_c2c_row_allocation(c2c, row, &access->allocation))
		return -ENOMEM;
	if (access->allocation)
		access->allocation_offset = row->access.address - access->allocation->address;
	*named = find_field(c2c, row, access);
	return *named ? lm_c2c_give_field(c2c, access, *named) : 0;
}
