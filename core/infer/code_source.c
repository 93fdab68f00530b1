#include "infer/code_source.h"

#include "clock.h"
#include "decode/routine.h"
#include "language.h"
#include "symbol/resolver.h"
#include "tracker/log.h"

#include <sys/mman.h>
#include <sys/uio.h>

/* Generated code has no bounds. A window is one of these steps, and as much on either side. */
#define STEP 256
/* A compiler may put other code in the same place. */
#define COPY_LIFETIME_NANOSECONDS 20000000
#define COMPARED_SIZE 4096

struct window {
	struct window_key {
		uint64_t step;
		uint64_t space;
	} key;
	uint64_t time; /* of the last try to copy it */
	struct lm_code code;
};

struct request {
	struct lm_code_sources *sources;
	struct lm_resolver *resolver;
	const struct lm_mapping *mapping;
	uint64_t ip;
};

void lm_code_sources_init(struct lm_code_sources *sources)
{
	*sources =
		(struct lm_code_sources){ .windows = LM_TABLE(struct window_key, struct window) };
	lm_pool_init(&sources->copies);
}

void lm_code_sources_release(struct lm_code_sources *sources)
{
	lm_pool_release(&sources->copies);
	lm_table_release(&sources->windows);
}

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	const struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };

	return process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

/* A process that has ended or is out of reach leaves the last copy in place. */
static void copy_window(const struct request *request, struct window *window)
{
	const struct lm_mapping *mapping = request->mapping;
	uint64_t step = window->key.step;
	uint64_t start = step - MIN(step - mapping->start, STEP);
	size_t size = MIN(step + 2 * STEP, mapping->end) - start;
	uint8_t bytes[3 * STEP];
	const uint8_t *copy;

	if (step < mapping->start || !read_memory(mapping->pid, start, bytes, size))
		return;
	copy = lm_pool_intern(&request->sources->copies, bytes, size);
	if (copy && copy != window->code.bytes) {
		request->sources->copied_size += size;
		window->code = (struct lm_code){ .start = start, .size = size, .bytes = copy };
	}
}

static bool find_in_memory(const struct request *request, struct lm_code *code)
{
	const struct window_key key = { request->ip & -(uint64_t)STEP, request->mapping->space };
	struct window *window = lm_table_add(&request->sources->windows, &key);
	enum lm_instruction_set instruction_set = lm_instruction_set_named(NULL);
	uint64_t now = monotonic_nanoseconds();
	size_t skipped;

	if (!window)
		return false;
	if (now - window->time > COPY_LIFETIME_NANOSECONDS) {
		window->time = now;
		copy_window(request, window);
	}
	*code = window->code;
	skipped = lm_find_sweep_start(
		&(struct lm_machine_code){ instruction_set, code->bytes, code->size, code->start },
		request->ip);
	if (skipped == LM_NOWHERE)
		return false;
	code->start += skipped;
	code->bytes += skipped;
	code->size -= skipped;
	code->machine = instruction_set == LM_INSTRUCTIONS_X86_64 ? EM_X86_64 : EM_AARCH64;
	return true;
}

static bool find_in_file(const struct request *request, struct lm_code *code)
{
	const struct lm_code *found =
		lm_resolver_code(request->resolver, request->mapping, request->ip);

	if (found)
		*code = *found;
	return found && (code->machine == EM_X86_64 || code->machine == EM_AARCH64);
}

/* What the tracker touches is ours, and no finding about the program. */
static bool is_tracker(const struct lm_mapping *mapping)
{
	return strcmp(mapping->name, "memfd:" LM_TRACKER_NAME) == 0;
}

/* Compilers that keep their code unwritable map it twice, from a memfd or a deleted file. */
static bool is_generated(const struct lm_mapping *mapping)
{
	return mapping->kind == LM_MAPPING_ANONYMOUS || mapping->kind == LM_MAPPING_HEAP ||
	       (mapping->deleted && mapping->shared);
}

static const struct source {
	bool (*holds)(const struct lm_mapping *mapping); /* NULL for any */
	bool (*find)(const struct request *request, struct lm_code *code); /* NULL finds none */
	enum lm_tick_outcome absence;
} all_sources[] = {
	{ is_tracker, NULL, LM_TICK_NO_ACCESS },
	{ is_generated, find_in_memory, LM_TICK_JIT },
	{ NULL, find_in_file, LM_TICK_NO_CODE },
};

enum lm_tick_outcome lm_code_sources_find(struct lm_code_sources *sources,
					  struct lm_resolver *resolver, pid_t pid, uint64_t ip,
					  struct lm_code *code)
{
	const struct request request = { sources, resolver,
					 lm_resolver_find(resolver, PERF_RECORD_MISC_USER, pid, ip),
					 ip };
	const struct source *source = all_sources;

	if (!request.mapping)
		return LM_TICK_NO_CODE;
	while (source->holds && !source->holds(request.mapping))
		source++;
	return source->find && source->find(&request, code) ? 0 : source->absence;
}

/* An unloaded library's addresses may have gone to a compiler, so the bytes must be the same. */
static bool holds_copy_of(struct lm_resolver *resolver, const struct lm_mapping *file, pid_t pid,
			  uint64_t address)
{
	const struct lm_binary *binary;
	const GElf_Phdr *segment;
	uint8_t bytes[COMPARED_SIZE];
	struct lm_place place;
	const uint8_t *original;
	size_t size;

	if (!lm_resolver_place(resolver, file, address, &place))
		return false;
	binary = place.binary;
	segment = lm_elf_file_segment_at(&binary->file, place.address);
	size = MIN(sizeof(bytes), segment->p_vaddr + segment->p_memsz - place.address);
	original = lm_elf_file_bytes(&binary->file, place.address, size);
	return original && read_memory(pid, address, bytes, size) && !memcmp(bytes, original, size);
}

const struct lm_record *lm_restore_moved_code(struct lm_resolver *resolver,
					      const struct lm_record *record,
					      struct lm_record *room)
{
	const struct lm_mmap_record *made = &record->mmap;
	const struct lm_mapping *file;

	if (record->type != PERF_RECORD_MMAP2 || !(made->protection & PROT_EXEC) ||
	    (made->inode && !starts_with(made->path, "/anon_hugepage")))
		return record;
	file = lm_mapped_code_file(
		lm_resolver_find(resolver, record->misc, made->pid, made->start));
	if (!file || made->start < file->start || made->start + made->length > file->end ||
	    !holds_copy_of(resolver, file, made->pid, made->start))
		return record;
	*room = *record;
	room->bytes = NULL;
	room->mmap.file_offset = file->offset + made->start - file->start;
	room->mmap.major = file->major;
	room->mmap.minor = file->minor;
	room->mmap.inode = file->inode;
	room->mmap.inode_generation = file->generation;
	room->mmap.path = file->path;
	return room;
}
