#include "symbol/debug_info.h"

#include "base/array.h"
#include "language.h"
#include "symbol/census.h"
#include "symbol/resolver.h"

#include <elfutils/libdwelf.h>
#include <string.h>

struct unit_range {
	struct lm_span span;
	size_t unit;
};

struct function_range {
	struct lm_span span;
	Dwarf_Die entry;
};

/* libdw would look for this file too, but only on this machine and from the current folder. */
static void open_shared_file(struct lm_debug_info *info)
{
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &bytes);
	struct lm_build_id id;

	if (size <= 0)
		return;
	id = lm_build_id_from(bytes, size);
	if (!lm_binary_open_companion(info->binary, name, &id, &info->shared_file))
		return;
	lm_inflate_dwarf(info->shared_file.elf, &info->shared_file.inflated);
	info->shared_dwarf = dwarf_begin_elf(info->shared_file.elf, DWARF_C_READ, NULL);
	if (info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
}

/* Starts cleared. */
struct range_walk {
	ptrdiff_t position;
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
};

/* Steps to an entry's next range, past those of code that the linker dropped. */
static bool next_range(const struct lm_debug_info *info, Dwarf_Die *entry, struct range_walk *walk)
{
	while ((walk->position = dwarf_ranges(entry, walk->position, &walk->base, &walk->start,
					      &walk->end)) > 0) {
		if (walk->start > 1 && walk->start < walk->end &&
		    lm_elf_file_segment_at(&info->binary->file, walk->start))
			return true;
	}
	return false;
}

static void list_units(struct lm_debug_info *info)
{
	size_t capacity = 0;
	Dwarf_Die entry;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;) {
		struct lm_unit *added;

		/* libdw leaves the entry clear in a unit of a kind that it does not know. */
		if (!entry.cu)
			continue;
		added = lm_array_append(&info->units, &info->unit_count, &capacity, sizeof(*added));
		if (!added)
			break;
		added->skeleton = entry;
		added->functions = LM_SPANS(struct function_range);
	}
}

static void list_unit_ranges(struct lm_debug_info *info)
{
	for (size_t i = 0; i < info->unit_count; i++) {
		Dwarf_Die entry = info->units[i].skeleton;
		struct range_walk walk = {};

		while (next_range(info, &entry, &walk)) {
			struct unit_range *range =
				lm_spans_add(&info->unit_ranges, walk.start, walk.end);

			if (range)
				range->unit = i;
		}
	}
	lm_spans_sort(&info->unit_ranges);
}

/* NULL when @binary has no usable DWARF. */
static struct lm_debug_info *open_debug_info(struct lm_binary *binary)
{
	struct lm_elf_file *file = lm_binary_dwarf_file(binary);
	struct lm_debug_info *info = file ? calloc(1, sizeof(*info)) : NULL;

	if (!info)
		return NULL;
	info->binary = binary;
	info->pool = binary->pool;
	info->unit_ranges = LM_SPANS(struct unit_range);
	info->shapes = lm_shapes_new();
	lm_inflate_dwarf(file->elf, &file->inflated);
	lm_line_section_take(&info->line_section, file);
	info->dwarf = info->shapes ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
	if (info->dwarf) {
		open_shared_file(info);
		list_units(info);
		info->census = lm_census_new(info);
	}
	if (!info->census) {
		lm_debug_info_free(info);
		return NULL;
	}
	return info;
}

struct lm_debug_info *lm_binary_debug_info(struct lm_binary *binary)
{
	if (!binary->debug_info_read)
		binary->debug_info = open_debug_info(binary);
	binary->debug_info_read = true;
	return binary->debug_info;
}

void lm_resolver_read_ahead(struct lm_resolver *resolver, const struct lm_mapping *mapping,
			    uint64_t address)
{
	struct lm_debug_info *info;
	struct lm_place place;

	if (resolver->read_ahead || !lm_resolver_place(resolver, mapping, address, &place) ||
	    !(info = lm_binary_debug_info(place.binary)) || info->globals_read)
		return;
	resolver->read_ahead = info->census;
	lm_census_start(info->census);
}

void lm_resolver_stop_reading_ahead(struct lm_resolver *resolver)
{
	if (resolver->read_ahead)
		lm_census_stop(TAKE(resolver->read_ahead));
}

void lm_debug_info_free(struct lm_debug_info *info)
{
	if (!info)
		return;
	lm_census_free(info->census);
	for (size_t i = 0; i < info->unit_count; i++) {
		free(info->units[i].function_places);
		lm_spans_release(&info->units[i].functions);
		lm_line_table_release(&info->units[i].lines);
	}
	free(info->units);
	lm_shapes_free(info->shapes);
	lm_spans_release(&info->unit_ranges);
	lm_spans_release(&info->variables);
	lm_table_release(&info->sources);
	lm_table_release(&info->fields);
	lm_table_release(&info->names);
	lm_table_release(&info->children);
	lm_table_release(&info->structs);
	lm_table_release(&info->definitions);
	if (info->frames)
		dwarf_cfi_end(info->frames);
	dwarf_end(info->dwarf);
	lm_line_section_release(&info->line_section);
	dwarf_end(info->shared_dwarf);
	lm_elf_file_close(&info->shared_file);
	free(info);
}

Dwarf_Die lm_unit_root(const struct lm_unit *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
	    type == DW_UT_skeleton && split.cu)
		return split;
	return unit->skeleton;
}

static void list_functions(struct lm_debug_info *info, struct lm_unit *unit)
{
	Dwarf_Die root = lm_unit_root(unit);

	lm_census_walk(info->census, unit);
	for (size_t i = 0; i < unit->place_count; i++) {
		Dwarf_Die entry = { .addr = unit->function_places[i], .cu = root.cu };
		struct range_walk ranges = {};

		while (next_range(info, &entry, &ranges)) {
			struct function_range *range =
				lm_spans_add(&unit->functions, ranges.start, ranges.end);

			if (range)
				range->entry = entry;
		}
	}
	lm_spans_sort(&unit->functions);
}

static bool find_inner_scope(Dwarf_Die *scope, uint64_t address, Dwarf_Die *inner)
{
	Dwarf_Die child;

	LM_FOREACH_CHILD(child, scope) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    dwarf_haspc(&child, address) > 0) {
			*inner = child;
			return true;
		}
	}
	return false;
}

static int compare_to_unit(const void *place, const void *unit)
{
	return COMPARE(place, (const void *)((const struct lm_unit *)unit)->skeleton.addr);
}

/* By .debug_aranges, which clang does not write and which may leave some code out. */
static struct lm_unit *unit_by_index(struct lm_debug_info *info, uint64_t address)
{
	Dwarf_Aranges *index;
	Dwarf_Addr start;
	Dwarf_Off offset;
	Dwarf_Die root;

	if (dwarf_getaranges(info->dwarf, &index, NULL) ||
	    dwarf_getarangeinfo(dwarf_getarange_addr(index, address), &start, NULL, &offset) ||
	    start <= 1 || !dwarf_offdie(info->dwarf, offset, &root))
		return NULL;
	return bsearch(root.addr, info->units, info->unit_count, sizeof(*info->units),
		       compare_to_unit);
}

static struct lm_unit *unit_at(struct lm_debug_info *info, uint64_t address)
{
	struct lm_unit *unit = info->ranges_read ? NULL : unit_by_index(info, address);
	const struct unit_range *range;

	if (unit)
		return unit;
	if (!info->ranges_read)
		list_unit_ranges(info);
	info->ranges_read = true;
	range = lm_spans_find(&info->unit_ranges, address);
	return range ? &info->units[range->unit] : NULL;
}

bool lm_debug_info_scopes(struct lm_debug_info *info, uint64_t address, struct lm_scopes *scopes)
{
	struct lm_unit *unit = unit_at(info, address);
	const struct function_range *function;

	if (!unit)
		return false;
	scopes->unit = unit;
	if (!unit->functions_read)
		list_functions(info, unit);
	unit->functions_read = true;
	function = lm_spans_find(&unit->functions, address);
	scopes->count = 0;
	if (!function)
		return true;
	scopes->entries[scopes->count++] = function->entry;
	while (scopes->count < LM_DWARF_DEPTH_LIMIT &&
	       find_inner_scope(&scopes->entries[scopes->count - 1], address,
				&scopes->entries[scopes->count]))
		scopes->count++;
	return true;
}
