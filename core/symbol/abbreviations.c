#include "symbol/abbreviations.h"

#include "base/array.h"
#include "language.h"
#include "symbol/elf_file.h"

struct lm_abbreviation_place {
	uint64_t code;
	const uint8_t *rest;
};

/* libdw has uncompressed it. It takes that of a .dwo file only where there is no other. */
static struct lm_cursor section_of(Dwarf *dwarf)
{
	static const char *const names[] = { ".debug_abbrev", ".zdebug_abbrev", ".debug_abbrev.dwo",
					     ".zdebug_abbrev.dwo" };
	const struct lm_elf_file file = { .elf = dwarf_getelf(dwarf) };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const Elf_Data *data = lm_elf_file_contents(&file, names[i]);

		if (data)
			return lm_cursor_over(data->d_buf, data->d_size, false);
	}
	return lm_cursor_over(NULL, 0, false);
}

static int compare_places(const void *left, const void *right)
{
	const struct lm_abbreviation_place *a = left, *b = right;

	return COMPARE(a->code, b->code);
}

static void index_table(struct lm_abbreviations *index, struct lm_cursor table)
{
	bool ascending = true;
	uint64_t code;

	index->table = table.at;
	index->count = 0;
	while ((code = lm_cursor_leb128(&table)) &&
	       !lm_array_reserve(&index->places, &index->capacity, index->count + 1,
				 sizeof(*index->places))) {
		struct lm_attribute_specification attribute;

		index->places[index->count++] = (struct lm_abbreviation_place){ code, table.at };
		ascending &= code == index->count;
		lm_cursor_leb128(&table); /* the tag */
		lm_cursor_u8(&table); /* whether it has children */
		while (lm_abbreviation_next(&table, &attribute))
			;
	}
	if (!ascending)
		sort_array(index->places, index->count, sizeof(*index->places), compare_places);
}

static void turn_to(struct lm_abbreviations *index, Dwarf_CU *unit)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(unit);
	Dwarf_Off offset = UINT64_MAX;
	struct lm_cursor table;
	Dwarf_Die root;

	if (dwarf != index->dwarf)
		index->section = section_of(dwarf);
	index->dwarf = dwarf;
	index->unit = unit;
	dwarf_cu_die(unit, &root, NULL, &offset, NULL, NULL, NULL, NULL);
	table = index->section;
	lm_cursor_bytes(&table, offset);
	if (table.at != index->table)
		index_table(index, table);
}

struct lm_cursor lm_abbreviation_find(struct lm_abbreviations *index, Dwarf_CU *unit, uint64_t code)
{
	const struct lm_abbreviation_place key = { .code = code }, *place = NULL;
	struct lm_cursor found;

	if (unit != index->unit)
		turn_to(index, unit);
	/* Compilers count from 1. */
	if (code - 1 < index->count && index->places[code - 1].code == code)
		place = &index->places[code - 1];
	else if (index->count)
		place = bsearch(&key, index->places, index->count, sizeof(key), compare_places);
	found = index->section;
	if (place)
		found.at = place->rest;
	else
		lm_cursor_fail(&found);
	return found;
}

void lm_abbreviations_release(struct lm_abbreviations *index)
{
	free(index->places);
}
