/* This is part of the tracker too, and so calls nothing that glibc 2.28 lacks, such as stat(). */
#include "target/preload.h"

#include "language.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define LIBRARIES_VARIABLE "LD_PRELOAD="
#define LIBDL " libdl.so.2 "
#define INTERPRETER_DEPTH 4 /* the kernel's limit on scripts that are run by scripts */
#define SCRIPT_LINE_SIZE 256

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

struct image {
	const char *bytes;
	size_t size;
	const Elf64_Phdr *segments;
	size_t segment_count;
};

static const void *bytes_at(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

/* The contents of the first segment of @type, or NULL. */
static const void *find_segment(const struct image *image, uint32_t type, size_t *size)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == type) {
			*size = image->segments[i].p_filesz;
			return bytes_at(image, image->segments[i].p_offset, *size);
		}
	}
	return NULL;
}

/* The names of the libraries and symbols that it needs and offers, or NULL. */
static const char *find_dynamic_strings(const struct image *image, size_t *size)
{
	size_t table_size = 0;
	const Elf64_Dyn *table = find_segment(image, PT_DYNAMIC, &table_size);
	uint64_t address = 0;

	for (size_t i = 0; table && i < table_size / sizeof(*table) && table[i].d_tag; i++) {
		if (table[i].d_tag == DT_STRTAB)
			address = table[i].d_un.d_ptr;
		if (table[i].d_tag == DT_STRSZ)
			*size = table[i].d_un.d_val;
	}
	for (size_t i = 0; address && i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return bytes_at(image, address - segment->p_vaddr + segment->p_offset,
					*size);
	}
	return NULL;
}

/* A sanitizer has an allocator of its own, and AddressSanitizer insists on being loaded first. */
static bool names_a_sanitizer(const char *text, size_t size)
{
	static const char *const marks[] = { "san_init", "libasan", "libhwasan",
					     "liblsan",	 "libtsan", "libclang_rt" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		if (memmem(text, size, marks[i], strlen(marks[i])))
			return true;
	}
	return false;
}

static enum lm_heap_tracking examine_elf(struct image *image, bool *needs_libdl)
{
	const Elf64_Ehdr *header = bytes_at(image, 0, sizeof(*header));
	const char *loader, *strings;
	size_t size = 0;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
		return LM_HEAP_FOREIGN;
	image->segments = bytes_at(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
	image->segment_count = image->segments ? header->e_phnum : 0;
	loader = find_segment(image, PT_INTERP, &size);
	if (!loader)
		return LM_HEAP_STATIC;
	if (!memmem(loader, size, "ld-linux", strlen("ld-linux")))
		return LM_HEAP_FOREIGN;
	strings = find_dynamic_strings(image, &size);
	*needs_libdl = !strings || !memmem(strings, size, "GLIBC_2.34", strlen("GLIBC_2.34"));
	return strings && names_a_sanitizer(strings, size) ? LM_HEAP_SANITIZED : LM_HEAP_TRACKED;
}

static void read_interpreter(const struct image *script, char path[SCRIPT_LINE_SIZE])
{
	size_t size = MIN(script->size, SCRIPT_LINE_SIZE) - 2, start;

	memcpy(path, script->bytes + 2, size);
	path[size] = '\0';
	start = strspn(path, " \t");
	size = strcspn(path + start, " \t\n");
	memmove(path, path + start, size);
	path[size] = '\0';
}

/* Of a script, it only sets @interpreter, which may be @path. */
static enum lm_heap_tracking examine(const char *path, char interpreter[SCRIPT_LINE_SIZE],
				     bool *needs_libdl)
{
	enum lm_heap_tracking obstacle = LM_HEAP_TRACKED;
	AUTOCLOSE int file = -1;
	struct image image = { 0 };
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS, &status) || !S_ISREG(status.stx_mode))
		return LM_HEAP_FOREIGN;
	if (status.stx_mode & (S_ISUID | S_ISGID) ||
	    getxattr(path, "security.capability", NULL, 0) > 0)
		return LM_HEAP_PRIVILEGED;
	file = open(path, O_RDONLY | O_CLOEXEC);
	image.size = status.stx_size;
	image.bytes = mmap(NULL, image.size, PROT_READ, MAP_PRIVATE, file, 0);
	if (image.bytes == MAP_FAILED)
		return LM_HEAP_FOREIGN;
	*interpreter = '\0';
	if (image.size > 2 && !memcmp(image.bytes, "#!", 2))
		read_interpreter(&image, interpreter);
	else
		obstacle = examine_elf(&image, needs_libdl);
	munmap((void *)image.bytes, image.size);
	return obstacle;
}

/* dlsym() is in libdl before glibc 2.34. From then on a small system may lack that file. */
static enum lm_heap_tracking examine_program(const char *path, bool *needs_libdl)
{
	char interpreter[SCRIPT_LINE_SIZE];

	for (int depth = 0; depth <= INTERPRETER_DEPTH; depth++, path = interpreter) {
		enum lm_heap_tracking obstacle = examine(path, interpreter, needs_libdl);

		if (obstacle != LM_HEAP_TRACKED || !*interpreter)
			return obstacle;
	}
	return LM_HEAP_FOREIGN;
}

enum lm_heap_tracking lm_preload_obstacle(const char *path)
{
	bool needs_libdl;

	return examine_program(path, &needs_libdl);
}

static const char *search_path(const char *program, char found[PATH_MAX])
{
	const char *path = getenv("PATH") ?: "/bin:/usr/bin";

	for (size_t length;; path += length + 1) {
		length = strcspn(path, ":");
		if (length + strlen(program) + 2 <= PATH_MAX) {
			stpcpy(stpcpy(mempcpy(found, path, length), length ? "/" : ""), program);
			if (access(found, X_OK) == 0)
				return found;
		}
		if (!path[length])
			return "";
	}
}

/* The loader complains aloud of a library that it cannot open. */
static bool is_within_reach(const struct lm_preload *preload)
{
	struct statx status;

	return getuid() == geteuid() && getgid() == getegid() &&
	       access(preload->library, R_OK) == 0 &&
	       statx(AT_FDCWD, preload->library, 0, STATX_INO, &status) == 0 &&
	       status.stx_ino == preload->library_inode;
}

/* glibc's loader goes by the last LD_PRELOAD, so the program's own can stay as it is. */
bool lm_preload_extend(const struct lm_preload *preload, const char *program, bool search,
		       char **environment, struct lm_preload_variables *variables)
{
	const char *theirs = "";
	char found[PATH_MAX], *end;
	bool needs_libdl = false;

	for (; *environment; environment++) {
		if (starts_with(*environment, LIBRARIES_VARIABLE))
			theirs = *environment + strlen(LIBRARIES_VARIABLE);
		/* Another recorder's turn, or a listing of the libraries by ldd. */
		if (starts_with(*environment, LM_PRELOAD_LOG_VARIABLE) ||
		    starts_with(*environment, "LD_TRACE_LOADED_OBJECTS="))
			return false;
	}
	if (!*preload->library || names_a_sanitizer(theirs, strlen(theirs)) ||
	    strlen(theirs) + sizeof(LIBRARIES_VARIABLE LIBDL) + sizeof(preload->library) >
		    sizeof(variables->libraries))
		return false;
	if (search && !strchr(program, '/'))
		program = search_path(program, found);
	if (examine_program(program, &needs_libdl) != LM_HEAP_TRACKED || !is_within_reach(preload))
		return false;
	end = stpcpy(stpcpy(variables->libraries, LIBRARIES_VARIABLE), preload->library);
	stpcpy(stpcpy(end, needs_libdl ? LIBDL : " "), theirs);
	stpcpy(stpcpy(variables->log, LM_PRELOAD_LOG_VARIABLE), preload->log);
	environment[0] = variables->libraries;
	environment[1] = variables->log;
	environment[2] = NULL;
	return true;
}
