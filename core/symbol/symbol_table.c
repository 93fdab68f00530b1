#include "symbol/symbol_table.h"

#include "language.h"

#include <string.h>

/* libiberty would declare basename() differently from the C library. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Red Hat's binutils-devel has it */
#endif

static void add_symbol(struct lm_spans *symbols, const struct lm_elf_file *file,
		       const GElf_Sym *symbol, const char *name)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);
	bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
	uint64_t start = symbol->st_value, end = start + symbol->st_size;
	struct lm_symbol_entry *entry;
	GElf_Shdr section;

	/* Arm marks where code and data begin with symbols such as $x. */
	if (!name || !*name || *name == '$' ||
	    (!function && type != STT_OBJECT && type != STT_NOTYPE) ||
	    symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return;
	/* Labels in assembly have no type. */
	function |= type == STT_NOTYPE && (section.sh_flags & SHF_EXECINSTR);
	if (!symbol->st_size && !function)
		return;
	if (!symbol->st_size)
		end = section.sh_addr + section.sh_size;
	/* The lowest bit marks Thumb code. */
	if (function && file->header.e_machine == EM_ARM)
		start &= ~(uint64_t)1;
	entry = start < end ? lm_spans_add(symbols, start, end) : NULL;
	if (!entry)
		return;
	entry->name = name;
	entry->order = symbols->count;
	entry->binding = GELF_ST_BIND(symbol->st_info);
	entry->function = function;
	entry->sized = symbol->st_size;
}

void lm_symbols_add_elf(struct lm_spans *symbols, const struct lm_elf_file *file)
{
	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 1; data && gelf_getsym(data, i, &symbol); i++)
			add_symbol(symbols, file, &symbol,
				   elf_strptr(file->elf, header.sh_link, symbol.st_name));
	}
}

/* Puts first the alias that perf shows, so that the two tools' reports can be laid side by side. */
static int compare_symbols(const void *left, const void *right)
{
	const struct lm_symbol_entry *a = left, *b = right;

	return COMPARE(a->span.start, b->span.start) ?:
	       COMPARE(b->sized, a->sized) ?:
	       COMPARE(a->binding == STB_WEAK, b->binding == STB_WEAK) ?:
	       COMPARE(b->binding == STB_GLOBAL, a->binding == STB_GLOBAL) ?:
	       COMPARE(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       COMPARE(strlen(b->name), strlen(a->name)) ?:
	       COMPARE(a->order, b->order);
}

void lm_symbols_settle(struct lm_spans *symbols)
{
	struct lm_symbol_entry *entries = (struct lm_symbol_entry *)symbols->elements, *last = NULL;
	size_t kept = 0;

	if (!entries)
		return;
	qsort(entries, symbols->count, sizeof(*entries), compare_symbols);
	for (size_t i = 0; i < symbols->count; i++) {
		const struct lm_symbol_entry *next = &entries[i];

		if (last && next->span.start == last->span.start)
			continue;
		/* A label inside a function. */
		if (last && last->sized && !next->sized && next->span.start < last->span.end)
			continue;
		if (last && !last->sized)
			last->span.end = MIN(last->span.end, next->span.start);
		last = &entries[kept++];
		*last = *next;
	}
	symbols->count = kept;
}

const char *lm_demangle(struct lm_pool *pool, const char *name)
{
	/* Neither demangler knows "@plt" or "@@VERSION". */
	const char *suffix = strchrnul(name, '@');
	AUTOFREE char *stem = name[0] == '_' ? strndup(name, suffix - name) : NULL;
	AUTOFREE char *plain = NULL;

	/* Rust's older names are valid C++ ones too, with a hash at the end. */
	if (stem)
		plain = rust_demangle(stem, DMGL_NO_OPTS) ?: cplus_demangle_v3(stem, DMGL_NO_OPTS);
	return plain ? lm_pool_format(pool, "%s%s", plain, suffix) : lm_pool_string(pool, name);
}
