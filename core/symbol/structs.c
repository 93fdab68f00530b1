#include "symbol/structs.h"

#include "language.h"
#include "symbol/entry_names.h"
#include "symbol/field.h"

#include <inttypes.h>

#define MEMBER_LIMIT 512

struct known_struct {
	const void *entry; /* its place in the file */
	struct lm_struct *type;
};

static const char *declare_member(struct lm_debug_info *info, struct lm_member *member)
{
	const char *name = dwarf_diename(&member->entry), *text;

	if (!name || dwarf_tag(&member->entry) != DW_TAG_member ||
	    dwarf_hasattr(&member->entry, DW_AT_artificial))
		return NULL;
	text = lm_type_declare(info, &member->type, name);
	if (!text || strstr(text, "{...}"))
		return NULL;
	return member->bits ? lm_pool_format(info->pool, "%s : %" PRIu64, text, member->bits)
			    : text;
}

static const struct lm_struct_member *describe_member(struct lm_debug_info *info, Dwarf_Die *entry)
{
	struct lm_struct_member *described = lm_pool_allocate(info->pool, sizeof(*described));
	struct lm_member member;

	if (!described || !lm_member_read(entry, &member))
		return NULL;
	described->name = lm_pool_string(info->pool, dwarf_diename(entry));
	described->declaration = declare_member(info, &member);
	described->offset = member.first_bit / 8;
	described->size = member.bits ? (member.first_bit + member.bits + 7) / 8 - described->offset
				      : lm_layout_size(info, &member.type);
	return described;
}

static void list_members(struct lm_debug_info *info, Dwarf_Die *record, struct lm_struct *type)
{
	const struct lm_struct_member *list[MEMBER_LIMIT];
	size_t count = 0;
	Dwarf_Die child;

	LM_FOREACH_CHILD(child, record) {
		if (!lm_member_takes_room(&child)) {
			type->has_more |= !dwarf_hasattr(&child, DW_AT_artificial);
			continue;
		}
		if (count == MEMBER_LIMIT || !(list[count++] = describe_member(info, &child)))
			return;
	}
	type->members = lm_pool_intern(info->pool, list, count * sizeof(*list));
	type->member_count = type->members ? count : 0;
}

/* @spelled is the type as it was referred to, which for a struct without a tag is its typedef. */
static const struct lm_struct *describe_struct(struct lm_debug_info *info, Dwarf_Die *spelled,
					       Dwarf_Die *record)
{
	struct known_struct *known;
	struct lm_struct *type;
	Dwarf_Die alias = *spelled;

	if (!info->structs.entry_size)
		info->structs = LM_TABLE(const void *, struct known_struct);
	known = lm_table_add(&info->structs, &record->addr);
	if (!known || known->type)
		return known ? known->type : NULL;
	type = known->type = lm_pool_allocate(info->pool, sizeof(*type));
	if (!type)
		return NULL;
	while (lm_entry_is_alias(&alias) && dwarf_tag(&alias) != DW_TAG_typedef)
		lm_entry_type(&alias, &alias);
	type->tag = lm_pool_string(info->pool, dwarf_diename(record));
	type->name = lm_type_name(info, type->tag ? record : &alias);
	type->declared = lm_declaration(info->pool, record);
	type->language = lm_entry_language(record);
	type->size = lm_type_size(record);
	list_members(info, record, type);
	return type;
}

/* Steps from a struct to the member that holds @offset. */
static bool enter_member(struct lm_debug_info *info, Dwarf_Die *record, uint64_t offset,
			 Dwarf_Die *type, uint64_t *start)
{
	struct lm_member_search search = lm_members_near(info->shapes, record, offset);
	struct lm_member member;

	while (lm_member_next(&search)) {
		if (lm_member_read(&search.child, &member) && !member.bits &&
		    offset - member.first_bit / 8 < lm_layout_size(info, &member.type)) {
			*type = member.type;
			*start += member.first_bit / 8;
			return true;
		}
	}
	return false;
}

size_t lm_field_structs(const struct lm_field *field, struct lm_struct_instance *instances,
			size_t limit)
{
	const struct lm_subject *subject = lm_subject_of_field(field);
	struct lm_debug_info *info = subject->info;
	Dwarf_Die type = subject->type, definition;
	uint64_t start = 0, size;
	size_t count = 0;

	for (int depth = 0; info && depth < LM_DWARF_DEPTH_LIMIT && count < limit; depth++) {
		if (lm_layout_is_single(info, &type) ||
		    !lm_layout_definition(info, &type, &definition) ||
		    dwarf_tag(&definition) == DW_TAG_union_type)
			break;
		if (dwarf_tag(&definition) == DW_TAG_array_type) {
			if (!lm_entry_type(&definition, &type) ||
			    !(size = lm_layout_size(info, &type)))
				break;
			start += (field->offset - start) / size * size;
			continue;
		}
		instances[count] =
			(struct lm_struct_instance){ describe_struct(info, &type, &definition),
						     start };
		if (!instances[count].type || !instances[count].type->name)
			break;
		count++;
		if (!enter_member(info, &definition, field->offset - start, &type, &start))
			break;
	}
	return count;
}
