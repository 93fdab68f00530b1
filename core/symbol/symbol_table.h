/* Symbol tables: spans of struct lm_symbol_entry. Out of memory, they lack some symbols. */
#ifndef LM_SYMBOL_SYMBOL_TABLE_H
#define LM_SYMBOL_SYMBOL_TABLE_H

#include "base/pool.h"
#include "symbol/elf_file.h"
#include "symbol/spans.h"

struct lm_symbol_entry {
	struct lm_span span;
	const char *name; /* in the file's mapping, or the pool's */
	const char *module; /* "[name]", for kallsyms */
	const struct lm_symbol *latest; /* as it was last handed out */
	uint32_t order; /* in which it was read */
	uint8_t binding; /* STB_* */
	bool function;
	bool sized; /* its end is stated, not guessed */
};

/* Adds the functions and variables of .symtab and .dynsym. */
void lm_symbols_add_elf(struct lm_spans *symbols, const struct lm_elf_file *file);

/* Sorts ELF symbols, keeps one of each set of aliases, and ends those that have no size. */
void lm_symbols_settle(struct lm_spans *symbols);

/* Adds "NAME@plt" for each stub of the procedure linkage tables to settled symbols. */
void lm_symbols_add_stubs(struct lm_spans *symbols, const struct lm_elf_file *file,
			  struct lm_pool *pool);

/* Adds a plain struct lm_span for each function that .eh_frame describes, and sorts them. */
void lm_spans_add_unwind_ranges(struct lm_spans *ranges, const struct lm_elf_file *file);

/* The pool's readable form of a C++ or Rust name; any other as it is. */
const char *lm_demangle(struct lm_pool *pool, const char *name);

#endif
