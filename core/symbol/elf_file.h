/* An ELF file, mapped into memory. It holds no descriptor. */
#ifndef LM_SYMBOL_ELF_FILE_H
#define LM_SYMBOL_ELF_FILE_H

#include "symbol/build_id.h"
#include "symbol/inflate.h"

#include <gelf.h>

struct lm_elf_file {
	Elf *elf; /* NULL when it is not open */
	void *image; /* what @elf reads, when that is ours to free */
	struct lm_inflated inflated;
	GElf_Ehdr header;
	GElf_Phdr *segments; /* the PT_LOAD ones */
	size_t segment_count;
	struct lm_build_id build_id;
	uint64_t device;
	uint64_t inode;
	uint32_t generation; /* 0 when the file system does not tell */
	uint64_t modified_ns; /* since 1970 */
};

/* -ENOEXEC for anything but a regular ELF file. Devices and pipes are not even opened. */
int lm_elf_file_open(struct lm_elf_file *file, const char *path);

/* A copy of this process's vdso. */
int lm_elf_file_open_vdso(struct lm_elf_file *file);

void lm_elf_file_close(struct lm_elf_file *file);

/* The CRC-32 of the whole file, as .gnu_debuglink has it. */
uint32_t lm_elf_file_checksum(const struct lm_elf_file *file);

/* What stands in for a build id where there is none: that checksum, and the size. */
struct lm_build_id lm_elf_file_fingerprint(const struct lm_elf_file *file);

/* Whether its byte order is not this machine's. */
bool lm_elf_is_foreign(Elf *elf);

/* The section called @name, if it has contents in this file. */
Elf_Scn *lm_elf_file_section(const struct lm_elf_file *file, const char *name, GElf_Shdr *header);

/* The contents of that section; NULL without any, and while they are compressed. */
Elf_Data *lm_elf_file_contents(const struct lm_elf_file *file, const char *name);

/* The file's bytes that are loaded at @address, or NULL unless it has all @size of them. */
const uint8_t *lm_elf_file_bytes(const struct lm_elf_file *file, uint64_t address, uint64_t size);

/* The segment that takes up @address once loaded, or NULL. */
const GElf_Phdr *lm_elf_file_segment_at(const struct lm_elf_file *file, uint64_t address);

#endif
