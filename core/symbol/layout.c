#include "symbol/layout.h"

#include "language.h"
#include "symbol/entry_names.h"
#include "synth/proc_text.h"

#include <inttypes.h>
#include <stdio.h>

#define DIMENSION_LIMIT 16
/* Unions of unions multiply the ways down. */
#define STEP_LIMIT 100000

struct descent {
	const struct lm_layout_query *query;
	struct lm_pool *pool;
	unsigned int depth;
	unsigned int steps;
};

static bool descend(struct descent *descent, Dwarf_Die *type, uint64_t offset,
		    struct lm_layout_part *part);

bool lm_layout_definition(struct lm_debug_info *info, Dwarf_Die *type, Dwarf_Die *definition)
{
	*definition = *type;
	if (!lm_type_peel(definition))
		return false;
	lm_debug_info_complete(info, definition);
	return true;
}

uint64_t lm_layout_size(struct lm_debug_info *info, Dwarf_Die *type)
{
	Dwarf_Die definition;

	return lm_layout_definition(info, type, &definition) ? lm_type_size(&definition) : 0;
}

static bool is_lock_or_atomic(const char *name)
{
	static const char *const names[] = {
		"sem_t",	  "mtx_t",	     "cnd_t",	 "once_flag",  "atomic_flag",
		"omp_lock_t",	  "omp_nest_lock_t", "atomic_t", "atomic64_t", "refcount_t",
		"raw_spinlock_t", "spinlock_t",	     "rwlock_t",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcmp(name, names[i]) == 0)
			return true;
	}
	return starts_with(name, "pthread_");
}

static bool is_standard_array(const char *name)
{
	return name && starts_with(name, "std::array<");
}

static bool is_library_class(const char *name)
{
	if (!name || is_standard_array(name) || starts_with(name, "std::pair<"))
		return false;
	return starts_with(name, "std::") || starts_with(name, "__gnu_cxx::") ||
	       starts_with(name, "__pthread_") || starts_with(name, "core::sync::atomic::") ||
	       starts_with(name, "alloc::vec::Vec<") || starts_with(name, "alloc::sync::Arc<") ||
	       starts_with(name, "sync.") || starts_with(name, "sync/atomic.") ||
	       starts_with(name, "[]");
}

bool lm_layout_is_single(struct lm_debug_info *info, Dwarf_Die *type)
{
	Dwarf_Die inner = *type;

	for (int depth = 0; lm_entry_is_alias(&inner); depth++) {
		if (dwarf_tag(&inner) == DW_TAG_atomic_type ||
		    is_lock_or_atomic(dwarf_diename(&inner) ?: "") ||
		    depth == LM_DWARF_DEPTH_LIMIT || !lm_entry_type(&inner, &inner))
			return true;
	}
	if (!lm_entry_is_record(&inner))
		return dwarf_tag(&inner) != DW_TAG_array_type;
	return is_library_class(lm_entry_qualified_name(info, &inner));
}

bool lm_layout_is_reference_count(Dwarf_Die *definition)
{
	const char *name = dwarf_diename(definition) ?: "";

	return starts_with(name, "_Sp_counted_") || starts_with(name, "__shared_ptr_emplace<") ||
	       !strcmp(name, "__shared_weak_count") || !strcmp(name, "__shared_count");
}

bool lm_layout_is_container(struct lm_debug_info *info, Dwarf_Die *type)
{
	Dwarf_Die inner = *type;
	const char *name = lm_type_peel(&inner) ? lm_entry_qualified_name(info, &inner) : NULL;

	return name &&
	       (starts_with(name, "std::vector<") || starts_with(name, "alloc::vec::Vec<") ||
		starts_with(name, "[]") || starts_with(name, "&[") || starts_with(name, "&mut ["));
}

bool lm_layout_is_open_ended(struct lm_debug_info *info, Dwarf_Die *type)
{
	Dwarf_Die record, child, last = { 0 };

	if (!lm_layout_definition(info, type, &record) || !lm_entry_is_record(&record))
		return false;
	LM_FOREACH_CHILD(child, &record) {
		if (lm_member_takes_room(&child))
			lm_entry_type(&child, &last);
	}
	return last.addr && dwarf_tag(&last) == DW_TAG_array_type && !lm_type_size(&last);
}

/* Turns what was found in an inner type at @start into a part of the outer one. */
static bool enclose(struct descent *descent, struct lm_layout_part *part, const char *step,
		    uint64_t start)
{
	part->start += start;
	part->path = step ? lm_pool_format(descent->pool, "%s%s", step, part->path) : NULL;
	return part->path;
}

/* "[2][3]", or in Fortran, whose first index runs fastest, "(3,2)". NULL past the array's end. */
static const char *spell_subscripts(struct descent *descent, Dwarf_Die *array, uint64_t index)
{
	bool fortran = lm_entry_language(array) == LM_LANGUAGE_FORTRAN;
	struct lm_dimension dimensions[DIMENSION_LIMIT];
	size_t count = lm_array_dimensions(array, dimensions, DIMENSION_LIMIT);
	const char *text = count ? "" : NULL;

	for (size_t done = 0; text && done < count; done++) {
		const struct lm_dimension *dimension =
			&dimensions[fortran ? done : count - 1 - done];
		bool slowest = done + 1 == count;
		uint64_t length = dimension->length;
		char number[24] = "";

		if (slowest ? length && index >= length : !length)
			return NULL;
		if (!descent->query->indexed)
			snprintf(number, sizeof(number), "%" PRId64,
				 (int64_t)(dimension->first + (slowest ? index : index % length)));
		index /= slowest ? 1 : length;
		text = fortran ? lm_pool_format(descent->pool, "%s%c%s%s", text, done ? ',' : '(',
						*number ? number : ":", slowest ? ")" : "")
			       : lm_pool_format(descent->pool, "[%s]%s", number, text);
	}
	return text;
}

static bool descend_array(struct descent *descent, Dwarf_Die *array, uint64_t offset,
			  struct lm_layout_part *part)
{
	const char *subscripts;
	uint64_t element_size;
	Dwarf_Die element;

	/* An allocatable array is elsewhere, and here is only what describes it. */
	if (dwarf_hasattr(array, DW_AT_data_location) || !lm_entry_type(array, &element) ||
	    !(element_size = lm_layout_size(descent->query->info, &element)) ||
	    !(subscripts = spell_subscripts(descent, array, offset / element_size)))
		return false;
	if (!descend(descent, &element, offset % element_size, part))
		return false;
	part->in_array = true;
	return enclose(descent, part, subscripts, offset - offset % element_size);
}

/* The bytes that a bit field has to itself are one part. A byte that several share is "a|b". */
static bool add_bit_field(struct descent *descent, struct lm_member *member, uint64_t offset,
			  struct lm_layout_part *part, bool *found)
{
	uint64_t end_bit = member->first_bit + member->bits;
	uint64_t start = (member->first_bit + 7) / 8, end = end_bit / 8;
	const char *name = dwarf_diename(&member->entry), *path;

	if (!name || offset < member->first_bit / 8 || offset >= (end_bit + 7) / 8)
		return true;
	path = *found ? lm_pool_format(descent->pool, "%s|%s", part->path, name)
		      : lm_pool_format(descent->pool, ".%s", name);
	if (offset < start || offset >= end) {
		start = offset;
		end = offset + 1;
	}
	if (!*found)
		*part = (struct lm_layout_part){ .type = member->type,
						 .member = member->entry,
						 .start = start,
						 .size = end - start };
	*found = true;
	return (part->path = path);
}

static bool descend_member(struct descent *descent, struct lm_member *member, bool nameless,
			   uint64_t offset, struct lm_layout_part *part)
{
	const char *name = nameless ? NULL : dwarf_diename(&member->entry);
	uint64_t start = member->first_bit / 8;

	if (!descend(descent, &member->type, offset - start, part))
		return false;
	if (!name)
		return enclose(descent, part, "", start);
	if (!part->member.addr)
		part->member = member->entry;
	/* gcc calls it "_vptr.Class" and clang "_vptr$Class". */
	if (starts_with(name, "_vptr"))
		name = "_vptr";
	return enclose(
		descent, part,
		lm_pool_format(descent->pool, "%c%s",
			       lm_entry_language(&member->entry) == LM_LANGUAGE_FORTRAN ? '%' : '.',
			       name),
		start);
}

/*
 * Parts overlap in a union, and where a class puts members in its base's padding. An exact fit
 * wins, then anything but an array's element, which in a union is often there only to pad.
 */
static int fitness(const struct descent *descent, const struct lm_layout_part *part,
		   uint64_t offset)
{
	unsigned int width = descent->query->width;

	if (!part->type.addr)
		return 0;
	return 1 + 4 * (part->start == offset && part->size == width) + 2 * (part->size >= width) +
	       !part->in_array;
}

/*
 * Returns whether @member holds @offset, and else narrows the gap around that. One before it that
 * has no size becomes the @sizeless.
 */
static bool bound_gap(struct descent *descent, struct lm_member *member, uint64_t offset,
		      struct lm_span *gap, struct lm_member *sizeless)
{
	uint64_t start = member->first_bit / 8, end;

	if (start > offset) {
		gap->end = MIN(gap->end, start);
		return false;
	}
	end = member->bits ? (member->first_bit + member->bits + 7) / 8
			   : start + lm_layout_size(descent->query->info, &member->type);
	if (end <= offset)
		gap->start = MAX(gap->start, end);
	if (end == start)
		*sizeless = *member;
	return end > offset;
}

static bool descend_record(struct descent *descent, Dwarf_Die *record, uint64_t offset,
			   struct lm_layout_part *part)
{
	bool nameless = is_standard_array(lm_entry_qualified_name(descent->query->info, record));
	bool found = false, in_bit_field = false, all_placed = true;
	const uint64_t size = lm_type_size(record);
	struct lm_span gap = { 0, size };
	struct lm_layout_part candidate, bit_field;
	struct lm_member member, sizeless = {};
	struct lm_member_search search =
		lm_members_near(descent->query->info->shapes, record, offset);

	while (lm_member_next(&search)) {
		if (!lm_member_read(&search.child, &member)) {
			all_placed = false;
			continue;
		}
		if (!bound_gap(descent, &member, offset, &gap, &sizeless))
			continue;
		if (member.bits) {
			if (!add_bit_field(descent, &member, offset, &bit_field, &in_bit_field))
				return false;
		} else if (descend_member(descent, &member, nameless, offset, &candidate) &&
			   (!found || fitness(descent, &candidate, offset) >
					      fitness(descent, part, offset))) {
			*part = candidate;
			found = true;
		}
	}
	/* An array of no length is flexible at the end, and elsewhere only marks a place. */
	if (!found && !in_bit_field && sizeless.entry.addr && gap.start == sizeless.first_bit / 8 &&
	    gap.end == size)
		found = descend_member(descent, &sizeless, nameless, offset, part);
	if (in_bit_field &&
	    (!found || fitness(descent, &bit_field, offset) > fitness(descent, part, offset))) {
		*part = bit_field;
	} else if (!found) {
		*part = (struct lm_layout_part){ .path = "",
						 .start = gap.start,
						 .size = gap.end - gap.start,
						 .padding = all_placed };
		return offset < gap.end;
	} else if (!part->type.addr && offset < gap.end) {
		/* A base's padding ends where one of our own members begins. */
		uint64_t end = MIN(part->start + part->size, gap.end);

		part->start = MAX(part->start, gap.start);
		part->size = end - part->start;
	}
	return true;
}

static bool descend(struct descent *descent, Dwarf_Die *type, uint64_t offset,
		    struct lm_layout_part *part)
{
	const struct lm_layout_query *query = descent->query;
	Dwarf_Die definition;
	uint64_t size;
	bool found;

	if (descent->depth == LM_DWARF_DEPTH_LIMIT || ++descent->steps > STEP_LIMIT ||
	    !lm_layout_definition(query->info, type, &definition))
		return false;
	size = lm_type_size(&definition);
	/* Only a struct, by its flexible array, can reach past its size. */
	if (size && offset >= size && (descent->depth || !lm_entry_is_record(&definition)))
		return false;
	if ((!lm_entry_is_record(&definition) && dwarf_tag(&definition) != DW_TAG_array_type) ||
	    (!query->through_library && !lm_layout_is_reference_count(&definition) &&
	     lm_layout_is_single(query->info, type))) {
		*part = (struct lm_layout_part){ .path = "", .type = *type, .size = size };
		return offset < size;
	}
	descent->depth++;
	found = lm_entry_is_record(&definition) ? descend_record(descent, &definition, offset, part)
						: descend_array(descent, &definition, offset, part);
	descent->depth--;
	return found;
}

bool lm_layout_find(const struct lm_layout_query *query, Dwarf_Die *type, uint64_t offset,
		    struct lm_layout_part *part)
{
	struct descent descent = { .query = query, .pool = query->info->pool };

	return descend(&descent, type, offset, part);
}
