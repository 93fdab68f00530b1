#include "symbol/entry_names.h"

#include "language.h"

#include <inttypes.h>
#include <string.h>

struct children {
	const void *parent; /* its place in the file */
	Dwarf_Die *entries;
	size_t count;
};

/* Where clang states no siblings, each listing would parse every descendant again. */
static const struct children *list_children(struct lm_debug_info *info, Dwarf_Die *parent)
{
	struct children *known;
	size_t count = 0;
	Dwarf_Die child;

	if (!info->children.entry_size)
		info->children = LM_TABLE(const void *, struct children);
	known = lm_table_add(&info->children, &parent->addr);
	if (!known || known->entries)
		return known;
	LM_FOREACH_CHILD(child, parent)
		count++;
	known->entries = lm_pool_allocate(info->pool, (count + 1) * sizeof(child));
	LM_FOREACH_CHILD(child, parent) {
		if (known->entries && known->count < count)
			known->entries[known->count++] = child;
	}
	return known;
}

/* Entries have no link to their parent, but each lies between its parent and the next sibling. */
static bool step_towards(struct lm_debug_info *info, Dwarf_Die *scope, const Dwarf_Die *entry)
{
	const struct children *children = list_children(info, scope);
	size_t low = 0, high = children ? children->count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (children->entries[middle].addr <= entry->addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		*scope = children->entries[low - 1];
	return low && scope->addr != entry->addr;
}

/* Inline namespaces, such as std::__cxx11, are not what anyone types. */
static bool is_visible_scope(Dwarf_Die *scope)
{
	const char *name = dwarf_diename(scope);

	if (!name || dwarf_tag(scope) != DW_TAG_namespace)
		return name;
	return !dwarf_hasattr(scope, DW_AT_export_symbols) && strcmp(name, "__cxx11") != 0 &&
	       strcmp(name, "__1") != 0;
}

static bool is_c(Dwarf_Die *entry)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;

	/* The units that dwz makes state no language, and 0x2c is C17. */
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == 0x2c || language == -1;
}

const char *lm_entry_qualified_name(struct lm_debug_info *info, Dwarf_Die *entry)
{
	struct lm_pool *pool = info->pool;
	const char *name = dwarf_diename(entry), *prefix = "";
	Dwarf_Die declaration = *entry, scope;

	if (!name)
		return NULL;
	/* A definition may stand outside the class or namespace that declares it. */
	for (int i = 0; i < 4; i++) {
		if (!lm_entry_follow(&declaration, DW_AT_abstract_origin, &declaration) &&
		    !lm_entry_follow(&declaration, DW_AT_specification, &declaration))
			break;
	}
	if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
		return NULL;
	for (int depth = 0;
	     prefix && depth < LM_DWARF_DEPTH_LIMIT && step_towards(info, &scope, &declaration);
	     depth++) {
		if (dwarf_tag(&scope) == DW_TAG_subprogram ||
		    dwarf_tag(&scope) == DW_TAG_lexical_block)
			prefix = "";
		else if (is_visible_scope(&scope) && !(lm_entry_is_record(&scope) && is_c(&scope)))
			prefix = lm_pool_format(pool, "%s%s::", prefix, dwarf_diename(&scope));
	}
	return prefix ? lm_pool_format(pool, "%s%s", prefix, name) : NULL;
}

static const char *keyword(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_class_type:
		return "class ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	case DW_TAG_const_type:
		return "const ";
	case DW_TAG_volatile_type:
		return "volatile ";
	case DW_TAG_atomic_type:
		return "_Atomic ";
	default:
		return "";
	}
}

static const char *add_dimensions(struct lm_pool *pool, Dwarf_Die *array, const char *suffix)
{
	uint64_t lengths[LM_DWARF_DEPTH_LIMIT];
	size_t count = lm_array_dimensions(array, lengths, ARRAY_SIZE(lengths));

	for (size_t i = 0; suffix && i < count; i++)
		suffix = lengths[i] ? lm_pool_format(pool, "%s[%" PRIu64 "]", suffix, lengths[i])
				    : lm_pool_format(pool, "%s[]", suffix);
	return suffix;
}

/* Types are built from the inside out: "const char *[4]" is an array of pointers to const char. */
const char *lm_type_name(struct lm_debug_info *info, Dwarf_Die *type)
{
	struct lm_pool *pool = info->pool;
	const char *qualifiers = "", *declarator = "", *name = "void";
	Dwarf_Die inner = *type;

	for (int depth = 0; qualifiers && declarator && depth < LM_DWARF_DEPTH_LIMIT; depth++) {
		int tag = dwarf_tag(&inner);

		if (tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type) {
			if (declarator[0] == '*' || declarator[0] == '&')
				declarator = lm_pool_format(pool, "(%s)", declarator) ?: "";
			declarator = tag == DW_TAG_array_type
					     ? add_dimensions(pool, &inner, declarator)
					     : lm_pool_format(pool, "%s()", declarator);
		} else if (lm_entry_is_pointer(&inner) || tag == DW_TAG_ptr_to_member_type) {
			bool reference = tag != DW_TAG_pointer_type && lm_entry_is_pointer(&inner);
			int length = (int)strlen(qualifiers) - (*qualifiers && !*declarator);

			declarator = lm_pool_format(pool, "%c%.*s%s", reference ? '&' : '*', length,
						    qualifiers, declarator);
			qualifiers = "";
		} else if (lm_entry_is_alias(&inner) && tag != DW_TAG_typedef) {
			/* gcc qualifies both an array and its elements. */
			if (!strstr(qualifiers, keyword(&inner)))
				qualifiers =
					lm_pool_format(pool, "%s%s", qualifiers, keyword(&inner));
		} else {
			name = lm_entry_qualified_name(info, &inner);
			if (!name || (is_c(&inner) && !strstr(name, "::")))
				name = lm_pool_format(pool, "%s%s", keyword(&inner),
						      name ?: "{...}");
			break;
		}
		if (!lm_entry_type(&inner, &inner))
			break;
	}
	if (!qualifiers || !declarator || !name)
		return NULL;
	return lm_pool_format(pool, "%s%s%s%s", qualifiers, name,
			      *declarator && *declarator != '[' ? " " : "", declarator);
}
