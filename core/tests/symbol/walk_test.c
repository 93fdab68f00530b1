/* libdw is the oracle: a walk must meet the same entries, and find the same attributes. */
#include "symbol/walk.h"

#include "symbol/elf_file.h"
#include "symbol/examined.h"

#include <string.h>

struct dwarf_file {
	char *bytes;
	size_t size;
	Elf *elf;
	Dwarf *dwarf;
	struct lm_shapes *shapes;
};

static struct dwarf_file open_built(const char *source, const char *command)
{
	struct dwarf_file file = { .shapes = keep(lm_shapes_new()) };

	file.bytes = read_file(build_variant(source, command), &file.size);
	elf_version(EV_CURRENT);
	file.elf = elf_memory(file.bytes, file.size);
	file.dwarf = dwarf_begin_elf(file.elf, DWARF_C_READ, NULL);
	cr_assert_not_null(file.dwarf);
	return file;
}

static int count_difference(Dwarf_Attribute *theirs, void *user)
{
	Dwarf_Attribute ours;

	return !lm_walk_attribute(user, theirs->code, &ours) || ours.valp != theirs->valp ||
	       ours.form != theirs->form;
}

static void agree(bool stepped, struct lm_walk *walk, Dwarf_Die *entry)
{
	if (!stepped || walk->entry.addr != entry->addr || walk->tag != dwarf_tag(entry) ||
	    dwarf_getattrs(entry, count_difference, walk, 0) != 1)
		cr_assert_fail("they part at offset %#lx", dwarf_dieoffset(entry));
}

/* Returns how many entries agreed. */
static size_t follow_libdw(struct lm_shapes *shapes, struct lm_walk *walk, Dwarf_Die *parent)
{
	struct lm_walk children = lm_walk_under(shapes, parent);
	size_t count = 0;
	Dwarf_Die child;

	LM_FOREACH_CHILD(child, parent) {
		int tag = dwarf_tag(&child);
		bool holds = tag == DW_TAG_subprogram || lm_tag_is_record(tag);

		agree(lm_walk_next_child(&children), &children, &child);
		if (holds || tag == DW_TAG_variable)
			agree(lm_walk_next_definition(walk), walk, &child);
		if (holds || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block)
			count += follow_libdw(shapes, walk, &child);
		count++;
	}
	if (lm_walk_next_child(&children))
		cr_assert_fail("a child too many at offset %#lx", dwarf_dieoffset(&children.entry));
	return count;
}

static void check_against_libdw(const char *source, const char *command)
{
	struct dwarf_file file = open_built(source, command);
	size_t count = 0;
	Dwarf_Die root;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(file.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
		struct lm_walk walk = lm_walk_under(file.shapes, &root);

		count += follow_libdw(file.shapes, &walk, &root);
		if (lm_walk_next_definition(&walk))
			cr_assert_fail("it goes past the end of a unit");
	}
	cr_assert_gt(count, 100);
	dwarf_end(file.dwarf);
	elf_end(file.elf);
}

Test(symbol_walk, agrees_with_libdw_where_siblings_are_stated)
{
	check_against_libdw("named_classes.cc", "g++ -O0 -gdwarf-5");
}

Test(symbol_walk, agrees_with_libdw_where_they_are_not)
{
	check_against_libdw("named_classes.cc", "clang++ -O0 -gdwarf-5");
}

Test(symbol_walk, agrees_with_libdw_on_c_and_wide_offsets)
{
	check_against_libdw("named_objects.c", "gcc -O2 -gdwarf-4 -gdwarf64");
}

Test(symbol_walk, stays_within_a_damaged_unit)
{
	struct dwarf_file file = open_built("named_classes.cc", "g++ -O0 -gdwarf-2");
	Dwarf_CU *unit;
	Dwarf_Die root;
	struct lm_walk whole;
	size_t cut_short = 0;

	cr_assert_eq(dwarf_get_units(file.dwarf, NULL, &unit, NULL, NULL, &root, NULL), 0);
	whole = lm_walk_under(file.shapes, &root);
	for (uint8_t *at = (uint8_t *)whole.rest.at; at < whole.rest.end; at += 211) {
		struct lm_walk walk = whole;

		*at ^= 0xa5;
		for (const void *last = root.addr; lm_walk_next_definition(&walk);
		     last = walk.entry.addr) {
			if (walk.entry.addr <= last || walk.rest.at > whole.rest.end)
				cr_assert_fail("it went back, or out of the unit");
		}
		*at ^= 0xa5;
		cut_short += walk.rest.at < whole.rest.end;
	}
	cr_assert_gt(cut_short, 0);
	dwarf_end(file.dwarf);
	elf_end(file.elf);
}

Test(symbol_walk, stays_within_a_unit_whose_abbreviations_are_damaged)
{
	struct dwarf_file file = open_built("named_classes.cc", "g++ -O0 -gdwarf-5");
	GElf_Shdr header;
	Elf_Data *table = elf_getdata(lm_elf_file_section(&(struct lm_elf_file){ .elf = file.elf },
							  ".debug_abbrev", &header),
				      NULL);
	size_t cut_short = 0;
	Dwarf_CU *unit;
	Dwarf_Die root;

	cr_assert_eq(dwarf_get_units(file.dwarf, NULL, &unit, NULL, NULL, &root, NULL), 0);
	for (size_t at = 0; at < table->d_size; at += 7) {
		struct lm_shapes *shapes = lm_shapes_new();
		struct lm_walk walk;

		((uint8_t *)table->d_buf)[at] ^= 0xa5;
		for (walk = lm_walk_under(shapes, &root); lm_walk_next_definition(&walk);) {
			if (walk.rest.at > walk.rest.end)
				cr_assert_fail("it went out of the unit");
		}
		((uint8_t *)table->d_buf)[at] ^= 0xa5;
		cut_short += walk.rest.at < walk.rest.end;
		lm_shapes_free(shapes);
	}
	cr_assert_gt(cut_short, 0);
	dwarf_end(file.dwarf);
	elf_end(file.elf);
}
