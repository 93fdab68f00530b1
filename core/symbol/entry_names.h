/* Names as the source would spell them, from the pool. */
#ifndef LM_SYMBOL_ENTRY_NAMES_H
#define LM_SYMBOL_ENTRY_NAMES_H

#include "symbol/debug_info.h"

/* "ns::Class::name", up to any function around it. NULL when it has no name. */
const char *lm_entry_qualified_name(struct lm_debug_info *info, Dwarf_Die *entry);

/* "struct entry[8]", "const char *", "std::atomic<int>". */
const char *lm_type_name(struct lm_debug_info *info, Dwarf_Die *type);

/* A member's declaration in the language of its type: "char text[8]", "hits: u64". */
const char *lm_type_declare(struct lm_debug_info *info, Dwarf_Die *type, const char *name);

#endif
