#include "symbol/walk.h"

#include "language.h"
#include "symbol/abbreviations.h"
#include "symbol/elf_file.h"

#define SHAPE_SLOTS 1024
#define ATTRIBUTE_LIMIT 48 /* compilers stay below 20 */
#define VARIES UINT8_MAX
#define READ_AHEAD 2048

/* Inlining lets the compiler keep the cursor in registers. */
#define INLINE static inline __attribute__((always_inline))

/* An abbreviation. */
struct shape {
	const Dwarf_CU *unit;
	uint64_t code;
	const uint8_t *abbreviation;
	int tag;
	bool has_children;
	bool is_scope;
	bool defines; /* see lm_walk_next_definition() */
	bool ends_in_sibling; /* as gcc has it */
	bool varies; /* in size */
	bool refines; /* another entry, which may have what it lacks */
	uint8_t count;
	uint8_t placed; /* the attributes with nothing before them that varies */
	uint16_t size; /* unless it varies */
	struct attribute {
		uint16_t name;
		uint16_t form;
		uint16_t offset; /* in the values, if placed; in the abbreviation, if implicit */
		uint8_t size; /* or VARIES */
	} attributes[ATTRIBUTE_LIMIT];
};

struct lm_shapes {
	struct lm_abbreviations abbreviations;
	struct shape slots[SHAPE_SLOTS];
};

struct lm_shapes *lm_shapes_new(void)
{
	return calloc(1, sizeof(struct lm_shapes));
}

void lm_shapes_free(struct lm_shapes *shapes)
{
	if (shapes)
		lm_abbreviations_release(&shapes->abbreviations);
	free(shapes);
}

/* clang-format off */
static uint8_t size_of_form(const struct lm_walk *walk, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present: case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_strx1: case DW_FORM_addrx1:
	case DW_FORM_flag:
		return 1;
	case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3: case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_strx4: case DW_FORM_addrx4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sig8: case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return walk->address_size;
	case DW_FORM_ref_addr:
		return walk->reference_size;
	case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset:
	case DW_FORM_GNU_strp_alt: case DW_FORM_GNU_ref_alt:
		return walk->offset_size;
	default:
		return VARIES;
	}
}

INLINE void skip_varying(const struct lm_walk *walk, struct lm_cursor *cursor, uint64_t form)
{
	while (form == DW_FORM_indirect)
		form = lm_cursor_leb128(cursor);
	switch (form) {
	case DW_FORM_udata: case DW_FORM_sdata: case DW_FORM_ref_udata: case DW_FORM_strx:
	case DW_FORM_addrx: case DW_FORM_loclistx: case DW_FORM_rnglistx:
	case DW_FORM_GNU_str_index: case DW_FORM_GNU_addr_index:
		lm_cursor_leb128(cursor);
		break;
	case DW_FORM_string:
		lm_cursor_string(cursor);
		break;
	case DW_FORM_exprloc: case DW_FORM_block:
		lm_cursor_bytes(cursor, lm_cursor_leb128(cursor));
		break;
	case DW_FORM_block1:
		lm_cursor_bytes(cursor, lm_cursor_u8(cursor));
		break;
	case DW_FORM_block2:
		lm_cursor_bytes(cursor, lm_cursor_u16(cursor));
		break;
	case DW_FORM_block4:
		lm_cursor_bytes(cursor, lm_cursor_u32(cursor));
		break;
	default:
		if (size_of_form(walk, form) == VARIES)
			lm_cursor_fail(cursor);
		else
			lm_cursor_bytes(cursor, size_of_form(walk, form));
	}
}
/* clang-format on */

INLINE void skip_attributes(const struct lm_walk *walk, struct lm_cursor *cursor,
			    const struct shape *shape, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (shape->attributes[i].size == VARIES)
			skip_varying(walk, cursor, shape->attributes[i].form);
		else
			lm_cursor_bytes(cursor, shape->attributes[i].size);
	}
}

INLINE void skip_values(const struct lm_walk *walk, struct lm_cursor *cursor,
			const struct shape *shape)
{
	if (shape->varies)
		skip_attributes(walk, cursor, shape, shape->count);
	else
		lm_cursor_bytes(cursor, shape->size);
}

/* Whether functions, types or static variables may be defined inside such an entry. */
static bool is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_common_block ||
	       tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || lm_tag_is_record(tag);
}

/* Returns false when there are too many. */
static bool learn_attributes(const struct lm_walk *walk, struct lm_cursor *abbreviation,
			     struct shape *shape)
{
	struct lm_attribute_specification next;

	shape->size = shape->count = shape->placed = 0;
	shape->varies = shape->ends_in_sibling = shape->refines = false;
	while (lm_abbreviation_next(abbreviation, &next)) {
		uint8_t size = size_of_form(walk, next.form);
		bool implicit = next.form == DW_FORM_implicit_const;

		if (shape->count == ATTRIBUTE_LIMIT || (next.name | next.form) > UINT16_MAX ||
		    next.constant - shape->abbreviation > UINT16_MAX)
			return false;
		shape->attributes[shape->count++] = (struct attribute){
			next.name, next.form,
			implicit ? next.constant - shape->abbreviation : shape->size, size
		};
		shape->placed += !shape->varies;
		shape->size += size;
		shape->varies |= size == VARIES;
		shape->ends_in_sibling = next.name == DW_AT_sibling && next.form == DW_FORM_ref4;
		shape->refines |=
			next.name == DW_AT_specification || next.name == DW_AT_abstract_origin;
	}
	return !abbreviation->failed;
}

__attribute__((noinline)) static bool learn_shape(const struct lm_walk *walk, uint64_t code,
						  struct shape *shape)
{
	struct lm_cursor abbreviation =
		lm_abbreviation_find(&walk->shapes->abbreviations, walk->entry.cu, code);

	shape->unit = NULL;
	shape->abbreviation = abbreviation.at;
	shape->tag = (int)lm_cursor_leb128(&abbreviation);
	shape->has_children = lm_cursor_u8(&abbreviation) == DW_CHILDREN_yes;
	if (!learn_attributes(walk, &abbreviation, shape))
		return false;
	shape->defines = shape->tag == DW_TAG_subprogram || shape->tag == DW_TAG_variable ||
			 lm_tag_is_record(shape->tag);
	/* gcc, which alone states siblings, defines nothing within a record of C. */
	shape->is_scope = is_scope(shape->tag) &&
			  !(lm_tag_is_record(shape->tag) && shape->ends_in_sibling && walk->in_c);
	shape->unit = walk->entry.cu;
	shape->code = code;
	return true;
}

/* It lasts until the next call. NULL when the unit is damaged. */
static inline const struct shape *shape_for(const struct lm_walk *walk, uint64_t code)
{
	struct shape *shape = &walk->shapes->slots[code % SHAPE_SLOTS];

	if (shape->unit == walk->entry.cu && shape->code == code)
		return shape;
	return learn_shape(walk, code, shape) ? shape : NULL;
}

static inline const struct shape *shape_of(const struct lm_walk *walk)
{
	return shape_for(walk, walk->code);
}

static inline int find_attribute(const struct shape *shape, unsigned int name)
{
	for (int i = 0; shape && i < shape->count; i++) {
		if (shape->attributes[i].name == name)
			return i;
	}
	return -1;
}

bool lm_walk_has(struct lm_walk *walk, unsigned int name)
{
	return find_attribute(shape_of(walk), name) >= 0;
}

Dwarf_Attribute *lm_walk_attribute(struct lm_walk *walk, unsigned int name, Dwarf_Attribute *found)
{
	const struct shape *shape = shape_of(walk);
	struct lm_cursor cursor = walk->rest;
	int index = find_attribute(shape, name);
	const struct attribute *attribute;

	if (index < 0)
		return NULL;
	attribute = &shape->attributes[index];
	cursor.at = walk->values;
	if (attribute->form == DW_FORM_indirect)
		return dwarf_attr(&walk->entry, name, found);
	if (attribute->form == DW_FORM_implicit_const)
		cursor.at = shape->abbreviation + attribute->offset;
	else if (index < shape->placed)
		cursor.at += attribute->offset;
	else
		skip_attributes(walk, &cursor, shape, index);
	*found = (Dwarf_Attribute){ name, attribute->form, (unsigned char *)cursor.at,
				    walk->entry.cu };
	return found;
}

Dwarf_Attribute *lm_walk_integrate(struct lm_walk *walk, unsigned int name, Dwarf_Attribute *found)
{
	const struct shape *shape;

	if (lm_walk_attribute(walk, name, found))
		return found;
	shape = shape_of(walk);
	return shape && shape->refines ? dwarf_attr_integrate(&walk->entry, name, found) : NULL;
}

/* Steps over the children of the entry that has just been read, if it says where they end. */
static inline bool leap(const struct lm_walk *walk, const struct shape *shape,
			struct lm_cursor *rest)
{
	uint64_t here = rest->at - walk->unit_start, sibling;
	struct lm_cursor link;

	if (!shape->ends_in_sibling)
		return false;
	link = lm_cursor_over(rest->at - sizeof(uint32_t), sizeof(uint32_t), rest->swap);
	sibling = lm_cursor_u32(&link);
	return sibling > here && lm_cursor_bytes(rest, sibling - here);
}

/* Steps to the next child, or to the next definition. */
INLINE bool step(struct lm_walk *walk, bool to_definition)
{
	struct lm_cursor rest = walk->rest;
	int depth = walk->depth, shown = walk->shown;
	bool found = false;

	while (!found && depth >= 0 && lm_cursor_left(&rest)) {
		const uint8_t *place = rest.at;
		uint64_t code = lm_cursor_leb128(&rest);
		const uint8_t *values = rest.at;
		const struct shape *shape = code ? shape_for(walk, code) : NULL;

		/* The processor's own prefetching stops at each page, and at each leap. */
		__builtin_prefetch((const void *)((uintptr_t)place + READ_AHEAD));
		if (!shape) {
			depth = code ? -1 : depth - 1;
			shown = MIN(shown, depth);
			continue;
		}
		skip_values(walk, &rest, shape);
		if (rest.failed)
			break;
		found = depth <= shown && (!to_definition || shape->defines);
		if (found) {
			walk->entry = (Dwarf_Die){ .addr = (void *)place, .cu = walk->entry.cu };
			walk->tag = shape->tag;
			walk->code = code;
			walk->values = values;
		}
		if (!shape->has_children)
			continue;
		if (to_definition && shape->is_scope && depth == shown &&
		    depth < LM_DWARF_DEPTH_LIMIT)
			shown = ++depth;
		else if (!leap(walk, shape, &rest))
			depth++;
	}
	walk->rest = rest;
	walk->depth = depth;
	walk->shown = shown;
	return found;
}

bool lm_walk_next_child(struct lm_walk *walk)
{
	return step(walk, false);
}

bool lm_walk_next_definition(struct lm_walk *walk)
{
	return step(walk, true);
}

/* The whole unit of @entry; nothing if that does not lie within its section. */
static struct lm_cursor unit_of(Dwarf_Die *entry, uint8_t offset_size)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(entry->cu);
	bool swap = lm_elf_is_foreign(dwarf_getelf(dwarf));
	uint64_t passed = dwarf_cuoffset(entry), size;
	uint8_t *start = (uint8_t *)entry->addr - passed;
	struct lm_cursor header = lm_cursor_over(start, passed, swap);
	Dwarf_Die last;

	size = lm_cursor_u32(&header);
	size = offset_size == sizeof(uint64_t) ? lm_cursor_u64(&header) : size;
	size += header.at - start;
	if (!dwarf_die_addr_die(dwarf, (void *)((uintptr_t)start + size - 1), &last) ||
	    last.cu != entry->cu)
		size = 0;
	return lm_cursor_over(start, size, swap);
}

/* Moves to an entry of the unit. Returns false when that is damaged. */
static bool stand_at(struct lm_walk *walk, Dwarf_Die *entry)
{
	const struct shape *shape;

	walk->entry = *entry;
	walk->rest.at = walk->unit_start;
	lm_cursor_bytes(&walk->rest, dwarf_cuoffset(entry));
	walk->code = lm_cursor_leb128(&walk->rest);
	walk->values = walk->rest.at;
	shape = walk->code ? shape_of(walk) : NULL;
	if (!shape)
		return false;
	skip_values(walk, &walk->rest, shape);
	walk->depth = shape->has_children ? 0 : -1;
	return !walk->rest.failed;
}

struct lm_walk lm_walk_under(struct lm_shapes *shapes, Dwarf_Die *parent)
{
	struct lm_walk walk = { .entry = *parent, .depth = -1, .shapes = shapes };
	Dwarf_Attribute found;
	Dwarf_Word language;
	Dwarf_Half version;
	Dwarf_Die root;

	if (!dwarf_cu_die(parent->cu, &root, &version, NULL, &walk.address_size, &walk.offset_size,
			  NULL, NULL))
		return walk;
	walk.reference_size = version == 2 ? walk.address_size : walk.offset_size;
	walk.rest = unit_of(parent, walk.offset_size);
	walk.unit_start = walk.rest.at;
	walk.in_c = stand_at(&walk, &root) &&
		    !dwarf_formudata(lm_walk_attribute(&walk, DW_AT_language, &found), &language) &&
		    lm_language_numbered((int)language) == LM_LANGUAGE_C;
	if (!stand_at(&walk, parent))
		walk.depth = -1;
	return walk;
}
