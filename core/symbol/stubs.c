/*
 * Names for the stubs of the procedure linkage tables. Linkers lay them out in many ways, but each
 * jumps through a slot of the global offset table, and the slot's relocation names the function.
 */
#include "symbol/symbol_table.h"

#include "language.h"

#include <string.h>

struct slot {
	uint64_t address;
	const char *name;
};

struct stub_search {
	struct lm_spans *symbols;
	struct lm_pool *pool;
	struct lm_table slots;
};

static const char *relocation_target(const struct stub_search *search,
				     const struct lm_elf_file *file, const GElf_Shdr *relocations,
				     const GElf_Rela *relocation)
{
	Elf_Scn *section = elf_getscn(file->elf, relocations->sh_link);
	const struct lm_symbol_entry *chooser;
	GElf_Shdr header;
	GElf_Sym symbol;

	switch (GELF_R_TYPE(relocation->r_info)) {
	case R_X86_64_IRELATIVE:
	case R_AARCH64_IRELATIVE:
		/* It points at the function that picks an implementation, which has the name. */
		chooser = lm_spans_find(search->symbols, relocation->r_addend);
		return chooser ? chooser->name : NULL;
	case R_X86_64_JUMP_SLOT:
	case R_X86_64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
		if (!section || !gelf_getshdr(section, &header) ||
		    !gelf_getsym(elf_getdata(section, NULL), GELF_R_SYM(relocation->r_info),
				 &symbol))
			return NULL;
		return elf_strptr(file->elf, header.sh_link, symbol.st_name);
	default:
		return NULL;
	}
}

static void read_slots(struct stub_search *search, const struct lm_elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = lm_elf_file_section(file, name, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		const char *target = relocation_target(search, file, &header, &relocation);
		struct slot *slot =
			target ? lm_table_add(&search->slots, &relocation.r_offset) : NULL;

		if (slot)
			slot->name = target;
	}
}

static void add_stub(struct stub_search *search, uint64_t start, uint64_t size,
		     uint64_t slot_address)
{
	const struct slot *slot = lm_table_find(&search->slots, &slot_address);
	const char *name = slot ? lm_pool_format(search->pool, "%s@plt", slot->name) : NULL;
	struct lm_symbol_entry *entry =
		name ? lm_spans_add(search->symbols, start, start + size) : NULL;

	if (entry) {
		entry->name = name;
		entry->function = entry->sized = true;
	}
}

static uint32_t little_endian_u32(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Each holds `jmp *slot(%rip)`, perhaps after an endbr64 or a prefix. */
static void add_x86_stubs(struct stub_search *search, const GElf_Shdr *section, const uint8_t *code)
{
	uint64_t size = section->sh_entsize == 8 ? 8 : 16;

	for (uint64_t at = 0; at + size <= section->sh_size; at += size) {
		const uint8_t *jump = memmem(code + at, size - sizeof(uint32_t), "\xff\x25", 2);

		if (jump)
			add_stub(search, section->sh_addr + at, size,
				 section->sh_addr + (jump + 6 - code) +
					 (int32_t)little_endian_u32(jump + 2));
	}
}

/* Each holds `adrp x16, slot; ldr x17, [x16, slot]`, and two more instructions at least. */
static void add_arm64_stubs(struct stub_search *search, const GElf_Shdr *section,
			    const uint8_t *code)
{
	for (uint64_t at = 0; at + 16 <= section->sh_size; at += 4) {
		uint32_t adrp = little_endian_u32(code + at),
			 ldr = little_endian_u32(code + at + 4);
		uint64_t address = section->sh_addr + at;
		uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		int64_t distance = ((int64_t)(pages ^ 0x100000) - 0x100000) * 4096;

		if ((adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211)
			add_stub(search, address, 16,
				 (address & ~(uint64_t)0xfff) + distance + (ldr >> 10 & 0xfff) * 8);
	}
}

void lm_symbols_add_stubs(struct lm_spans *symbols, const struct lm_elf_file *file,
			  struct lm_pool *pool)
{
	static const char *const tables[] = { ".plt", ".plt.sec", ".plt.got" };
	struct stub_search search = { symbols, pool, LM_TABLE(uint64_t, struct slot) };
	unsigned int machine = file->header.e_machine;
	size_t sorted = symbols->count;

	if (machine != EM_X86_64 && machine != EM_AARCH64)
		return;
	read_slots(&search, file, ".rela.plt");
	read_slots(&search, file, ".rela.dyn");
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		const uint8_t *code = NULL;
		GElf_Shdr section;

		if (lm_elf_file_section(file, tables[i], &section))
			code = lm_elf_file_bytes(file, section.sh_addr, section.sh_size);
		if (code)
			(machine == EM_X86_64 ? add_x86_stubs : add_arm64_stubs)(&search, &section,
										 code);
	}
	lm_table_release(&search.slots);
	if (symbols->count > sorted)
		lm_spans_sort(symbols);
}
