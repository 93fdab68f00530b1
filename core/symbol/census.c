#include "symbol/census.h"

#include "base/array.h"
#include "helper_thread.h"
#include "language.h"

#include <string.h>

#define UNITS_WORTH_A_THREAD 8

/* What tells a record from most of its repeats, at less cost than its mark. */
struct likeness {
	uint64_t name; /* where that is among the file's strings, or its hash */
	uint64_t size;
	uint64_t line;
};

/* It points only into the file, which all handles share. */
struct find {
	struct likeness likeness; /* cleared for a variable */
	size_t unit;
	void *place; /* of its entry */
	union {
		const char *name; /* of a record */
		uint64_t address; /* of a variable */
	};
};

/* What one thread works with. */
struct walker {
	struct lm_shapes *shapes;
	struct lm_table records;
	struct find *finds; /* the variables, and in the end all */
	size_t count;
	size_t capacity;
};

enum progress {
	UNWALKED,
	BEGUN,
	WALKED
};

struct lm_census {
	struct lm_debug_info *info;
	struct walker own;

	bool running;
	pthread_t thread;
	struct walker helper;
	/* libdw does not promise that threads can share a handle, so the second has its own. */
	Dwarf *dwarf;
	Dwarf *shared_dwarf;

	pthread_mutex_t lock; /* guards the rest, and orders each unit's function places */
	pthread_cond_t walked;
	bool stopping;
	uint8_t progress[];
};

uint64_t lm_census_hash(const char *name)
{
	return lm_hash_bytes(name, strlen(name));
}

struct lm_census *lm_census_new(struct lm_debug_info *info)
{
	struct lm_census *census = calloc(1, sizeof(*census) + info->unit_count);

	if (!census)
		return NULL;
	census->info = info;
	census->own.shapes = info->shapes;
	census->own.records = census->helper.records = LM_TABLE(struct likeness, struct find);
	pthread_mutex_init(&census->lock, NULL);
	pthread_cond_init(&census->walked, NULL);
	return census;
}

static void release_finds(struct walker *walker)
{
	lm_table_release(&walker->records);
	free(TAKE(walker->finds));
	walker->count = walker->capacity = 0;
}

void lm_census_free(struct lm_census *census)
{
	if (!census)
		return;
	lm_census_stop(census);
	release_finds(&census->own);
	release_finds(&census->helper);
	free(census);
}

static void append(struct walker *walker, const struct find *find)
{
	if (!lm_array_reserve(&walker->finds, &walker->capacity, walker->count + 1, sizeof(*find)))
		walker->finds[walker->count++] = *find;
}

static void note_function(struct lm_unit *unit, struct lm_walk *walk)
{
	if ((lm_walk_has(walk, DW_AT_low_pc) || lm_walk_has(walk, DW_AT_ranges)) &&
	    !lm_array_reserve(&unit->function_places, &unit->place_capacity, unit->place_count + 1,
			      sizeof(*unit->function_places)))
		unit->function_places[unit->place_count++] = walk->entry.addr;
}

/* Most variables are in registers or frames, and libdw keeps every expression that it parses. */
static void note_variable(struct walker *walker, size_t unit, struct lm_walk *walk)
{
	struct find find = { .unit = unit, .place = walk->entry.addr };
	Dwarf_Attribute location;
	struct lm_cursor expression;
	Dwarf_Block block;

	if (!lm_walk_attribute(walk, DW_AT_location, &location) ||
	    dwarf_formblock(&location, &block) ||
	    !(memchr(block.data, DW_OP_addr, block.length) ||
	      memchr(block.data, DW_OP_addrx, block.length) ||
	      memchr(block.data, DW_OP_GNU_addr_index, block.length)))
		return;
	expression = lm_cursor_over(block.data, block.length, walk->rest.swap);
	if (lm_cursor_u8(&expression) == DW_OP_addr && walk->address_size == sizeof(uint64_t) &&
	    lm_cursor_left(&expression) == sizeof(uint64_t))
		find.address = lm_cursor_u64(&expression);
	append(walker, &find);
}

static void note_record(struct walker *walker, size_t unit, struct lm_walk *walk)
{
	struct likeness likeness = {};
	Dwarf_Attribute found;
	struct find *first;
	const char *name;

	if (dwarf_formudata(lm_walk_integrate(walk, DW_AT_byte_size, &found), &likeness.size) ||
	    !likeness.size)
		return;
	name = dwarf_formstring(lm_walk_integrate(walk, DW_AT_name, &found));
	if (!name)
		return;
	/* The linker merges equal strings, and fetching one would miss the cache. */
	likeness.name = found.form == DW_FORM_string ? lm_census_hash(name) : (uintptr_t)name;
	dwarf_formudata(lm_walk_integrate(walk, DW_AT_decl_line, &found), &likeness.line);
	first = lm_table_add(&walker->records, &likeness);
	if (first && (!first->place || unit < first->unit))
		*first = (struct find){ likeness, unit, walk->entry.addr, { name } };
}

/* gcc puts lambdas and OpenMP regions inside functions whose ranges do not cover them. */
static void walk_unit(struct lm_census *census, struct walker *walker, size_t unit, Dwarf_Die root)
{
	struct lm_walk walk = lm_walk_under(walker->shapes, &root);

	while (lm_walk_next_definition(&walk)) {
		if (walk.tag == DW_TAG_subprogram)
			note_function(&census->info->units[unit], &walk);
		else if (walk.tag == DW_TAG_variable)
			note_variable(walker, unit, &walk);
		else
			note_record(walker, unit, &walk);
	}
	pthread_mutex_lock(&census->lock);
	census->progress[unit] = WALKED;
	pthread_mutex_unlock(&census->lock);
	pthread_cond_signal(&census->walked);
}

/* Whether @unit is now this thread's to walk. */
static bool claim(struct lm_census *census, size_t unit)
{
	bool claimed;

	pthread_mutex_lock(&census->lock);
	claimed = census->progress[unit] == UNWALKED && !census->stopping;
	if (claimed)
		census->progress[unit] = BEGUN;
	pthread_mutex_unlock(&census->lock);
	return claimed;
}

static void close_helper(struct lm_census *census)
{
	dwarf_end(TAKE(census->dwarf));
	dwarf_end(TAKE(census->shared_dwarf));
	lm_shapes_free(TAKE(census->helper.shapes));
}

static void *help(void *argument)
{
	struct lm_census *census = argument;
	const struct lm_debug_info *info = census->info;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;

	for (size_t next = 0;
	     next < info->unit_count &&
	     !dwarf_get_units(census->dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		if (root.addr != info->units[next].skeleton.addr)
			continue;
		if (claim(census, next))
			walk_unit(census, &census->helper, next, root);
		next++;
	}
	close_helper(census);
	return NULL;
}

/* Each handle would map a .dwo file at another address. */
static bool is_split(const struct lm_debug_info *info)
{
	for (size_t i = 0; i < info->unit_count; i++) {
		uint8_t type;

		if (dwarf_cu_info(info->units[i].skeleton.cu, NULL, &type, NULL, NULL, NULL, NULL,
				  NULL) ||
		    type == DW_UT_skeleton)
			return true;
	}
	return false;
}

void lm_census_start(struct lm_census *census)
{
	const struct lm_debug_info *info = census->info;

	if (census->running || info->unit_count < UNITS_WORTH_A_THREAD || is_split(info))
		return;
	census->helper.shapes = lm_shapes_new();
	census->dwarf = dwarf_begin_elf(dwarf_getelf(info->dwarf), DWARF_C_READ, NULL);
	if (census->dwarf && info->shared_dwarf) {
		census->shared_dwarf = dwarf_begin_elf(info->shared_file.elf, DWARF_C_READ, NULL);
		dwarf_setalt(census->dwarf, census->shared_dwarf);
	}
	census->running = census->helper.shapes && census->dwarf &&
			  !census->shared_dwarf == !info->shared_dwarf &&
			  start_helper_thread(&census->thread, help, census);
	if (!census->running)
		close_helper(census);
}

void lm_census_stop(struct lm_census *census)
{
	if (!census->running)
		return;
	pthread_mutex_lock(&census->lock);
	census->stopping = true;
	pthread_mutex_unlock(&census->lock);
	pthread_join(census->thread, NULL);
	census->running = census->stopping = false;
}

void lm_census_walk(struct lm_census *census, struct lm_unit *unit)
{
	size_t index = unit - census->info->units;

	if (claim(census, index))
		walk_unit(census, &census->own, index, lm_unit_root(unit));
	pthread_mutex_lock(&census->lock);
	while (census->progress[index] != WALKED)
		pthread_cond_wait(&census->walked, &census->lock);
	pthread_mutex_unlock(&census->lock);
}

static int by_place(const void *left, const void *right)
{
	const struct find *a = left, *b = right;

	return COMPARE(a->unit, b->unit) ?: COMPARE(a->place, b->place);
}

static void visit(struct lm_debug_info *info, const struct find *find,
		  const struct lm_census_visitor *visitor)
{
	Dwarf_Die entry = { .addr = find->place, .cu = lm_unit_root(&info->units[find->unit]).cu };

	if (find->likeness.size)
		visitor->record(info, &entry,
				&(struct lm_record_mark){ lm_census_hash(find->name),
							  find->likeness.size,
							  find->likeness.line });
	else
		visitor->variable(info, &entry, find->address);
}

void lm_census_take(struct lm_census *census, const struct lm_census_visitor *visitor)
{
	struct walker *own = &census->own, *helper = &census->helper;
	struct lm_debug_info *info = census->info;

	lm_census_start(census);
	/* From the end, towards the second thread. */
	for (size_t i = info->unit_count; i--;)
		lm_census_walk(census, &info->units[i]);
	lm_census_stop(census);
	for (size_t i = 0; i < helper->count; i++)
		append(own, &helper->finds[i]);
	for (size_t i = 0; i < helper->records.count; i++)
		append(own, lm_table_at(&helper->records, i));
	for (size_t i = 0; i < own->records.count; i++)
		append(own, lm_table_at(&own->records, i));
	sort_array(own->finds, own->count, sizeof(*own->finds), by_place);
	for (size_t i = 0; i < own->count; i++)
		visit(info, &own->finds[i], visitor);
	release_finds(own);
	release_finds(helper);
}
