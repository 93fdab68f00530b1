#include "symbol/elf_file.h"

#include "base/array.h"
#include "clock.h"
#include "language.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <zlib.h>

static int read_headers(struct lm_elf_file *file)
{
	size_t count, capacity = 0;
	const void *id;
	ssize_t id_size;

	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header) || elf_getphdrnum(file->elf, &count))
		return -ENOEXEC;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, (int)i, &segment))
			return -ENOEXEC;
		if (segment.p_type != PT_LOAD)
			continue;
		if (lm_array_reserve(&file->segments, &capacity, file->segment_count + 1,
				     sizeof(segment)))
			return -ENOMEM;
		file->segments[file->segment_count++] = segment;
	}
	id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		file->build_id = lm_build_id_from(id, id_size);
	return 0;
}

static int finish_opening(struct lm_elf_file *file)
{
	int ret = read_headers(file);

	if (ret)
		lm_elf_file_close(file);
	return ret;
}

int lm_elf_file_open(struct lm_elf_file *file, const char *path)
{
	AUTOCLOSE int fd = -1;
	/* The ioctl is declared for a long, and file systems store an int. */
	int generation[2] = {};
	char magic[SELFMAG];
	struct stat status;

	*file = (struct lm_elf_file){};
	if (stat(path, &status))
		return errno ? -errno : -EIO;
	if (!S_ISREG(status.st_mode) || status.st_size < (off_t)sizeof(Elf32_Ehdr))
		return -ENOEXEC;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fstat(fd, &status))
		return errno ? -errno : -EIO;
	if (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return -ENOEXEC;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	/* An archive can date a file in the future, but cannot set its ctime. */
	file->modified_ns =
		MIN(timespec_nanoseconds(status.st_mtim), timespec_nanoseconds(status.st_ctim));
	if (ioctl(fd, FS_IOC_GETVERSION, generation) == 0)
		file->generation = generation[0];
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (file->elf && elf_cntl(file->elf, ELF_C_FDREAD))
		lm_elf_file_close(file);
	return finish_opening(file);
}

int lm_elf_file_open_vdso(struct lm_elf_file *file)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	size_t size;

	*file = (struct lm_elf_file){};
	if (!header)
		return -ENOENT;
	/* The section headers come last. */
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	file->image = malloc(size);
	if (!file->image)
		return -ENOMEM;
	elf_version(EV_CURRENT);
	file->elf = elf_memory(memcpy(file->image, header, size), size);
	return finish_opening(file);
}

void lm_elf_file_close(struct lm_elf_file *file)
{
	elf_end(file->elf);
	lm_inflated_release(&file->inflated);
	free(file->image);
	free(file->segments);
	*file = (struct lm_elf_file){};
}

uint32_t lm_elf_file_checksum(const struct lm_elf_file *file)
{
	size_t size = 0;
	const void *bytes = elf_rawfile(file->elf, &size);

	return crc32_z(0, bytes, size);
}

struct lm_build_id lm_elf_file_fingerprint(const struct lm_elf_file *file)
{
	uint32_t words[2] = { htobe32(lm_elf_file_checksum(file)) };
	size_t size = 0;

	elf_rawfile(file->elf, &size);
	words[1] = htobe32((uint32_t)size);
	return lm_build_id_from(words, sizeof(words));
}

bool lm_elf_is_foreign(Elf *elf)
{
	return (elf_getident(elf, NULL)[EI_DATA] == ELFDATA2LSB) != (BYTE_ORDER == LITTLE_ENDIAN);
}

Elf_Scn *lm_elf_file_section(const struct lm_elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (!file->elf || elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    strcmp(elf_strptr(file->elf, names, header->sh_name) ?: "", name) == 0)
			return section;
	}
	return NULL;
}

Elf_Data *lm_elf_file_contents(const struct lm_elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = lm_elf_file_section(file, name, &header);
	Elf_Data *data =
		section && !(header.sh_flags & SHF_COMPRESSED) ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

const GElf_Phdr *lm_elf_file_segment_at(const struct lm_elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		if (address - file->segments[i].p_vaddr < file->segments[i].p_memsz)
			return &file->segments[i];
	}
	return NULL;
}

const uint8_t *lm_elf_file_bytes(const struct lm_elf_file *file, uint64_t address, uint64_t size)
{
	const GElf_Phdr *segment = lm_elf_file_segment_at(file, address);
	size_t file_size;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &file_size);
	uint64_t skipped = segment ? address - segment->p_vaddr : 0;

	if (!segment || !bytes || segment->p_offset > file_size ||
	    segment->p_filesz > file_size - segment->p_offset || skipped > segment->p_filesz ||
	    size > segment->p_filesz - skipped)
		return NULL;
	return bytes + segment->p_offset + skipped;
}
