#include "symbol/mapping.h"

#include "language.h"
#include "synth/proc_text.h"

#include <string.h>
#include <sys/mman.h>

#define DELETED " (deleted)"

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static struct lm_mapped *new_mapped(struct lm_pool *pool, const struct lm_mmap_record *record)
{
	struct lm_mapped *mapped = lm_pool_allocate(pool, sizeof(*mapped));
	const char *path = record->path ?: "";
	size_t length = strlen(path);
	bool deleted =
		length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0;

	if (!mapped)
		return NULL;
	mapped->mapping = (struct lm_mapping){
		.start = record->start,
		.end = record->start + MIN(record->length, UINT64_MAX - record->start),
		.offset = record->file_offset,
		.path = lm_pool_intern(pool, path, length - (deleted ? strlen(DELETED) : 0)),
		.protection = record->protection,
		.shared = record->flags & MAP_SHARED,
		.deleted = deleted,
		.pid = -1,
		.major = record->major,
		.minor = record->minor,
		.inode = record->inode,
		.generation = record->inode_generation,
		.build_id = lm_build_id_from(record->build_id.bytes, record->build_id.size),
	};
	return mapped->mapping.path ? mapped : NULL;
}

static enum lm_mapping_kind kind_of(const struct lm_mapping *mapping)
{
	const char *path = mapping->path;

	if (!*path || strcmp(path, "//anon") == 0 || starts_with(path, "[anon:") ||
	    starts_with(path, "[stack:"))
		return LM_MAPPING_ANONYMOUS;
	if (strcmp(path, "/dev/zero") == 0 || strcmp(path, "/anon_hugepage") == 0)
		return mapping->shared ? LM_MAPPING_FILE : LM_MAPPING_ANONYMOUS;
	if (strcmp(path, "[heap]") == 0)
		return LM_MAPPING_HEAP;
	if (strcmp(path, "[stack]") == 0)
		return LM_MAPPING_STACK;
	if (strcmp(path, "[vdso]") == 0)
		return LM_MAPPING_VDSO;
	if (starts_with(path, "[anon_shmem:"))
		return LM_MAPPING_FILE;
	/* Unrelated files of this kind have one inode between them. */
	if (path[0] == '[' || starts_with(path, "anon_inode:"))
		return LM_MAPPING_SPECIAL;
	return LM_MAPPING_FILE;
}

static uint32_t number_backing(struct lm_resolver *resolver, const struct lm_mapping *mapping)
{
	struct lm_backing_key key = { NULL, mapping->inode, mapping->major, mapping->minor };
	/* A System V segment's inode is its id, which a memfd on the same device may have too. */
	bool inode_tells =
		(key.inode || key.major || key.minor) && !starts_with(mapping->path, "/SYSV");
	struct lm_backing *backing;

	if (mapping->build_id.size)
		key.name = lm_pool_intern(&resolver->pool, mapping->build_id.bytes,
					  mapping->build_id.size);
	else if (!inode_tells)
		key.name = mapping->path;
	backing = lm_table_add(&resolver->backings, &key);
	if (!backing)
		return 0;
	/* /proc has no generations, so only two of the kernel's can show an inode to be reused. */
	if (!backing->number || (mapping->generation && backing->generation &&
				 mapping->generation != backing->generation))
		backing->number = ++resolver->last_backing;
	backing->generation = mapping->generation ?: backing->generation;
	return backing->number;
}

static struct lm_object *get_object(struct lm_resolver *resolver, const struct lm_mapping *mapping)
{
	struct lm_object_key key = {
		.path = mapping->path,
		.inode = mapping->inode,
		.generation = mapping->generation,
		.major = mapping->major,
		.minor = mapping->minor,
		.deleted = mapping->deleted,
	};
	struct lm_object_entry *entry;

	/* A 32-bit process has another vdso under the same name. */
	if (mapping->kind == LM_MAPPING_VDSO)
		key.inode = mapping->start <= UINT32_MAX;
	memcpy(key.build_id, mapping->build_id.bytes, sizeof(key.build_id));
	entry = lm_table_add(&resolver->objects, &key);
	if (entry && !entry->object)
		entry->object = lm_pool_allocate(&resolver->pool, sizeof(*entry->object));
	if (!entry || !entry->object)
		return NULL;
	entry->object->first = entry->object->first ?: mapping;
	/* A file that was out of reach may be within this process's, or have been overwritten. */
	if (resolver->options.live && entry->object->latest_pid != mapping->pid)
		entry->object->sought = false;
	entry->object->latest_pid = mapping->pid;
	entry->object->executable |= !!(mapping->protection & PROT_EXEC);
	return entry->object;
}

static const struct lm_mapped *find_file_below(const struct lm_process *process, uint64_t start)
{
	const struct lm_range *below = lm_range_tree_floor(&process->ranges, start - 1);

	if (!below || !below->mapped)
		return NULL;
	if (below->mapped->mapping.kind == LM_MAPPING_FILE)
		return below->mapped;
	/* madvise() and mprotect() cut a .bss into pieces that adjoin. */
	return below->end >= start ? below->mapped->file_below : NULL;
}

const struct lm_mapping *lm_mapped_code_file(const struct lm_mapping *mapping)
{
	if (mapping && mapping->kind == LM_MAPPING_FILE && mapping->protection & PROT_EXEC)
		return mapping;
	return mapping ? (const struct lm_mapping *)((const struct lm_mapped *)mapping)->displaced
		       : NULL;
}

uint32_t lm_mapped_image(const struct lm_mapping *mapping)
{
	const struct lm_mapped *below = ((const struct lm_mapped *)mapping)->file_below;

	return below && below->mapping.end >= mapping->start ? below->mapping.backing
							     : mapping->backing;
}

static const struct lm_mapped *find_displaced(const struct lm_process *process, uint64_t start)
{
	const struct lm_range *range = lm_range_tree_floor(&process->ranges, start);

	if (!range || start >= range->end)
		return NULL;
	return (const struct lm_mapped *)lm_mapped_code_file(
		(const struct lm_mapping *)range->mapped);
}

const struct lm_mapped *lm_mapped_in_process(struct lm_resolver *resolver,
					     const struct lm_process *process,
					     const struct lm_mmap_record *record)
{
	struct lm_mapped *mapped = new_mapped(&resolver->pool, record);
	struct lm_mapping *mapping;

	if (!mapped)
		return NULL;
	mapping = &mapped->mapping;
	mapping->pid = process->pid;
	mapping->space = process->space;
	mapping->kind = kind_of(mapping);
	mapping->name = lm_pool_string(&resolver->pool, mapping->kind == LM_MAPPING_ANONYMOUS
								? "[anon]"
								: last_part(mapping->path));
	if (mapping->kind == LM_MAPPING_ANONYMOUS || mapping->kind == LM_MAPPING_HEAP)
		mapped->file_below = find_file_below(process, mapping->start);
	if (mapping->kind == LM_MAPPING_ANONYMOUS)
		mapped->displaced = find_displaced(process, mapping->start);
	if (mapping->kind == LM_MAPPING_FILE &&
	    !(mapping->backing = number_backing(resolver, mapping)))
		return NULL;
	if ((mapping->kind == LM_MAPPING_FILE || mapping->kind == LM_MAPPING_VDSO) &&
	    !(mapped->object = get_object(resolver, mapping)))
		return NULL;
	return mapping->name ? mapped : NULL;
}

/* "/lib/modules/6.1.0/kernel/snd-pcm.ko.xz" is "[snd_pcm]", as kallsyms has it. */
static const char *module_name(struct lm_pool *pool, const char *path)
{
	const char *file = last_part(path);
	size_t length = MIN(strcspn(file, "."), 64);
	char name[64];

	if (path[0] == '[')
		return path;
	for (size_t i = 0; i < length; i++)
		name[i] = file[i] == '-' ? '_' : file[i];
	return lm_pool_format(pool, "[%.*s]", (int)length, length ? name : "");
}

const struct lm_mapped *lm_mapped_in_kernel(struct lm_resolver *resolver,
					    const struct lm_mmap_record *record)
{
	struct lm_mapped *mapped = new_mapped(&resolver->pool, record);
	struct lm_mapping *mapping;

	if (!mapped)
		return NULL;
	mapping = &mapped->mapping;
	/* Some versions of perf leave out the closing bracket. */
	if (starts_with(mapping->path, "[kernel.kallsyms")) {
		/* A recorder that was not shown the kernel's addresses gives no extent. */
		if (!mapping->start && !mapping->end)
			mapping->end = UINT64_MAX;
		resolver->kernel.mapping = mapping;
	} else if (strcmp(mapping->path, LM_KERNEL_TRAMPOLINE) != 0) {
		mapping->kind = LM_MAPPING_MODULE;
		mapping->name = module_name(&resolver->pool, mapping->path);
		return mapping->name ? mapped : NULL;
	}
	mapping->kind = LM_MAPPING_KERNEL;
	mapping->name = lm_pool_string(&resolver->pool, LM_KERNEL_NAME);
	return mapping->name ? mapped : NULL;
}

const struct lm_mapped *lm_mapped_function(struct lm_resolver *resolver,
					   const struct lm_ksymbol_record *record)
{
	struct lm_mmap_record as_mapping = { .start = record->address,
					     .length = record->length,
					     .protection = PROT_READ | PROT_EXEC,
					     .path = record->name };
	struct lm_mapped *mapped = new_mapped(&resolver->pool, &as_mapping);

	if (mapped) {
		mapped->mapping.kind = LM_MAPPING_MODULE;
		mapped->mapping.name = mapped->mapping.path;
		mapped->one_function = true;
	}
	return mapped;
}
