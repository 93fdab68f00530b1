#include "symbol/inflate.h"

#include "base/array.h"
#include "helper_thread.h"
#include "language.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#define COMPRESSED_BY_ZSTD 2 /* ELFCOMPRESS_ZSTD, since glibc 2.37 */
#define WORTH_A_THREAD (1 << 20)

struct lm_inflated_section {
	Elf_Scn *section;
	GElf_Chdr header;
	const uint8_t *packed;
	size_t packed_size;
	void *bytes; /* NULL unless all of it came out */
};

struct work {
	struct lm_inflated *inflated;
	atomic_size_t next;
};

static void add_section(Elf *elf, Elf_Scn *section, struct lm_inflated *inflated)
{
	size_t header_size = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *data = elf_getdata(section, NULL);
	struct lm_inflated_section *added;
	GElf_Chdr header;

	if (!data || !gelf_getchdr(section, &header) || data->d_size < header_size)
		return;
	added = lm_array_append(&inflated->sections, &inflated->count, &inflated->capacity,
				sizeof(*added));
	if (added)
		*added = (struct lm_inflated_section){ section, header,
						       (const uint8_t *)data->d_buf + header_size,
						       data->d_size - header_size, NULL };
}

static bool unpack(const struct lm_inflated_section *part, void *bytes)
{
	uLongf size = part->header.ch_size;

	if (part->header.ch_type == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(bytes, size, part->packed, part->packed_size) == size;
	return part->header.ch_type == ELFCOMPRESS_ZLIB &&
	       uncompress(bytes, &size, part->packed, part->packed_size) == Z_OK &&
	       size == part->header.ch_size;
}

static void *inflate_sections(void *argument)
{
	struct work *work = argument;

	for (size_t i; (i = work->next++) < work->inflated->count;) {
		struct lm_inflated_section *part = &work->inflated->sections[i];
		size_t size = part->header.ch_size;
		void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);

		if (bytes == MAP_FAILED)
			continue;
		madvise(bytes, size, MADV_HUGEPAGE);
		if (unpack(part, bytes))
			part->bytes = bytes;
		else
			munmap(bytes, size);
	}
	return NULL;
}

static void install(const struct lm_inflated_section *part)
{
	Elf_Data *data = elf_getdata(part->section, NULL);
	GElf_Shdr header;

	if (!part->bytes || !gelf_getshdr(part->section, &header))
		return;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	header.sh_size = part->header.ch_size;
	if (!gelf_update_shdr(part->section, &header))
		return;
	data->d_buf = part->bytes;
	data->d_size = part->header.ch_size;
	data->d_type = ELF_T_BYTE;
}

static int largest_first(const void *a, const void *b)
{
	return COMPARE(((const struct lm_inflated_section *)b)->packed_size,
		       ((const struct lm_inflated_section *)a)->packed_size);
}

/* .debug_info takes longer than all the rest, so a third thread would gain nothing. */
void lm_inflate_dwarf(Elf *elf, struct lm_inflated *inflated)
{
	struct work work = { .inflated = inflated };
	pthread_t helper;
	bool helped;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && starts_with(name, ".debug_") && header.sh_flags & SHF_COMPRESSED)
			add_section(elf, section, inflated);
		/* GNU's older way. */
		else if (name && starts_with(name, ".zdebug_"))
			elf_compress_gnu(section, 0, 0);
	}
	sort_array(inflated->sections, inflated->count, sizeof(*inflated->sections), largest_first);
	helped = inflated->count > 1 && inflated->sections->packed_size >= WORTH_A_THREAD &&
		 start_helper_thread(&helper, inflate_sections, &work);
	inflate_sections(&work);
	if (helped)
		pthread_join(helper, NULL);
	for (size_t i = 0; i < inflated->count; i++)
		install(&inflated->sections[i]);
}

void lm_inflated_release(struct lm_inflated *inflated)
{
	for (size_t i = 0; i < inflated->count; i++) {
		if (inflated->sections[i].bytes)
			munmap(inflated->sections[i].bytes, inflated->sections[i].header.ch_size);
	}
	free(inflated->sections);
}
