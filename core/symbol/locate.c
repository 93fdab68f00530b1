/* Finds the file that a mapping was of, and makes sure that it is still the same. */
#include "symbol/resolver.h"

#include "language.h"
#include "record/recording.h"
#include "synth/proc_text.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

struct hunt {
	struct lm_resolver *resolver;
	struct lm_object *object;
	const struct lm_mapping *mapping;
	const struct lm_build_id *expected; /* NULL when the recording has none */
	const char *fingerprints; /* their path in the header, if @expected is one */
	bool ambiguous; /* the recording has several files of this path */
	int error; /* from the first place that was tried */
	const char *mismatch; /* how the first file that was found differs */
};

/* Takes @file over. */
static struct lm_binary *adopt_file(struct lm_resolver *resolver, struct lm_elf_file *file,
				    const char *root, const char *path)
{
	struct lm_binary *binary;

	for (binary = resolver->binaries; binary; binary = binary->next) {
		/* A file that is overwritten keeps its inode. */
		if (binary->file.device == file->device && binary->file.inode == file->inode &&
		    binary->file.modified_ns == file->modified_ns &&
		    lm_build_id_equal(&binary->file.build_id, &file->build_id)) {
			lm_elf_file_close(file);
			return binary;
		}
	}
	binary = calloc(1, sizeof(*binary));
	if (!binary) {
		lm_elf_file_close(file);
		return NULL;
	}
	*binary = (struct lm_binary){ .next = resolver->binaries,
				      .pool = &resolver->pool,
				      .file = *file,
				      .root = root,
				      .path = path };
	return resolver->binaries = binary;
}

int lm_resolver_open_binary(struct lm_resolver *resolver, const char *path,
			    struct lm_binary **binary)
{
	struct lm_elf_file file;
	int ret = path ? lm_elf_file_open(&file, path) : -ENOMEM;

	if (ret)
		return ret;
	*binary = adopt_file(resolver, &file, "", path);
	return *binary ? 0 : -ENOMEM;
}

static bool has_recorded_build_id(const struct hunt *hunt, const struct lm_elf_file *file)
{
	struct lm_build_id own =
		hunt->fingerprints ? lm_elf_file_fingerprint(file) : file->build_id;
	const char *path = hunt->fingerprints ?: hunt->mapping->path;
	const struct lm_build_id *id = hunt->expected;

	for (size_t next = 1; id && !lm_build_id_equal(id, &own); next++)
		id = hunt->ambiguous ? lm_recorded_build_id(hunt->resolver, path, next) : NULL;
	return id;
}

/*
 * Devices are not compared: overlayfs and btrfs give stat() others than records have. Overlayfs
 * also puts the layer in an inode's upper bits. A rebuilt file often gets its predecessor's inode,
 * but with a new generation.
 */
static bool has_recorded_inode(const struct lm_mapping *mapping, const struct lm_elf_file *file)
{
	if (!mapping->inode)
		return !mapping->deleted;
	return (uint32_t)mapping->inode == (uint32_t)file->inode &&
	       (!mapping->generation || !file->generation ||
		(uint32_t)mapping->generation == file->generation);
}

/* A file that is overwritten keeps its inode, and /proc gives no generations. */
static bool is_newer_than_recording(const struct hunt *hunt, const struct lm_elf_file *file)
{
	const struct lm_recording *recording = hunt->resolver->options.recording;

	return recording && recording->written_ns && file->modified_ns > recording->written_ns;
}

/* NULL when @file is the one that was mapped. */
static const char *find_difference(const struct hunt *hunt, const struct lm_elf_file *file)
{
	if (hunt->fingerprints && !has_recorded_build_id(hunt, file))
		return "its checksum differs";
	if (!hunt->fingerprints && hunt->expected && !has_recorded_build_id(hunt, file))
		return lm_pool_format(&hunt->resolver->pool, "its build id is %s, not %s",
				      lm_build_id_text(&file->build_id).text,
				      lm_build_id_text(hunt->expected).text)
			       ?: "its build id differs";
	if (hunt->expected && !hunt->ambiguous)
		return NULL;
	/* The files under a symfs are copies, for which the user vouches. */
	if (hunt->mapping->kind == LM_MAPPING_VDSO ||
	    (hunt->resolver->options.symfs && !hunt->ambiguous))
		return NULL;
	if (!hunt->expected && is_newer_than_recording(hunt, file))
		return "it is newer than the recording, which has no build id to go by";
	if (has_recorded_inode(hunt->mapping, file))
		return NULL;
	return hunt->ambiguous ? "its inode differs, and several files of that path were mapped"
			       : "its inode differs, and the recording has no build id to go by";
}

static bool consider(struct hunt *hunt, struct lm_elf_file *file, const char *root,
		     bool expected_here)
{
	const char *difference = find_difference(hunt, file);

	if (difference) {
		if (expected_here && !hunt->mismatch)
			hunt->mismatch = difference;
		lm_elf_file_close(file);
		return false;
	}
	hunt->object->binary = adopt_file(hunt->resolver, file, root, hunt->mapping->path);
	return true;
}

/* Tries the recorded path under @root. */
static bool try_root(struct hunt *hunt, const char *root)
{
	const char *path = lm_pool_format(&hunt->resolver->pool, "%s%s", root, hunt->mapping->path);
	struct lm_elf_file file;
	int ret = path ? lm_elf_file_open(&file, path) : -ENOMEM;

	if (!hunt->error)
		hunt->error = ret;
	return !ret && consider(hunt, &file, root, true);
}

/* Tries a file that has another name, and is as likely to be something else. */
static bool try_alias(struct hunt *hunt, const char *root, const char *path)
{
	struct lm_elf_file file;

	return path && lm_elf_file_open(&file, path) == 0 && consider(hunt, &file, root, false);
}

/* A process that still runs has its own root, and holds on to files that have been deleted. */
static bool try_process(struct hunt *hunt, pid_t pid)
{
	const struct lm_mapping *mapping = hunt->mapping;
	struct lm_pool *pool = &hunt->resolver->pool;
	char folder[PATH_MAX];
	const char *root;

	if (lm_context_path(hunt->resolver->context, folder, sizeof(folder), "/proc/%d", pid) ||
	    !(root = lm_pool_format(pool, "%s/root", folder)))
		return false;
	if (try_root(hunt, root))
		return true;
	if (!hunt->expected && !mapping->inode)
		return false;
	return try_alias(hunt, root, lm_pool_format(pool, "%s/exe", folder)) ||
	       try_alias(hunt, root,
			 lm_pool_format(pool, "%s/map_files/%" PRIx64 "-%" PRIx64, folder,
					mapping->start, mapping->end));
}

static bool try_processes(struct hunt *hunt)
{
	pid_t first = hunt->mapping->pid, latest = hunt->object->latest_pid;

	return try_process(hunt, latest) || (first != latest && try_process(hunt, first));
}

/* perf record keeps a copy of each binary that it sampled. */
static bool try_perf_cache(struct hunt *hunt, const char *name)
{
	const char *home = secure_getenv("HOME");
	struct lm_build_id_text hex;

	if (!home || !hunt->expected || hunt->ambiguous)
		return false;
	hex = lm_build_id_text(hunt->expected);
	return try_alias(hunt, "",
			 lm_pool_format(&hunt->resolver->pool, "%s/.debug/.build-id/%.2s/%s/%s",
					home, hex.text, hex.text + 2, name));
}

static bool find_file(struct hunt *hunt)
{
	const struct lm_resolver_options *options = &hunt->resolver->options;
	bool identified = hunt->expected || hunt->mapping->inode;

	if (options->symfs)
		return try_root(hunt, options->symfs);
	/* With nothing to tell two files apart, the process's own root is the better guess. */
	if (!identified)
		return (options->live && try_processes(hunt)) || try_root(hunt, "");
	return try_root(hunt, "") || try_processes(hunt) || try_perf_cache(hunt, "elf");
}

static bool find_vdso(struct hunt *hunt)
{
	struct lm_elf_file file;

	if ((hunt->mapping->start <= UINT32_MAX) != (sizeof(void *) == sizeof(uint32_t)))
		return false;
	if ((hunt->expected || lm_kernel_is_running_here(hunt->resolver)) &&
	    lm_elf_file_open_vdso(&file) == 0 && consider(hunt, &file, "", true))
		return true;
	return try_perf_cache(hunt, "vdso");
}

/* Memory that has a path but no file that anyone could supply. */
static bool is_pathless(const char *path)
{
	return path[0] != '/' || starts_with(path, "//") || starts_with(path, "/memfd:") ||
	       starts_with(path, "/SYSV") || starts_with(path, "/dev/") ||
	       strcmp(path, "/anon_hugepage") == 0;
}

static const char *explain(const struct hunt *hunt)
{
	const char *root = hunt->resolver->options.symfs ?: "", *path = hunt->mapping->path;
	struct lm_pool *pool = &hunt->resolver->pool;

	if (hunt->mapping->kind == LM_MAPPING_VDSO)
		return NULL;
	if (hunt->mismatch)
		return lm_pool_format(
			pool,
			"no names for %s%s, which is not the file that was recorded: %s; "
			"record again, or give --symfs a tree that has the recorded one",
			root, path, hunt->mismatch);
	if (!hunt->object->executable || is_pathless(path))
		return NULL;
	return lm_pool_format(pool, "no names for %s%s: %s; give --symfs a tree that has it", root,
			      path,
			      hunt->error == -ENOEXEC ? "not an ELF file" : strerror(-hunt->error));
}

/* A container's libc has the host's path, and a program may be replaced while it is recorded. */
static bool has_namesake(const struct lm_resolver *resolver, const struct lm_mapping *mapping)
{
	for (size_t i = 0; mapping->inode && i < resolver->objects.count; i++) {
		const struct lm_object_entry *entry = lm_table_at(&resolver->objects, i);
		const struct lm_object_key *other = &entry->key;

		if (other->path == mapping->path && other->inode &&
		    (other->inode != mapping->inode || (other->generation && mapping->generation &&
							other->generation != mapping->generation)))
			return true;
	}
	return false;
}

static void expect_from_header(struct hunt *hunt)
{
	struct lm_resolver *resolver = hunt->resolver;
	const char *path = hunt->mapping->path;

	hunt->expected = lm_recorded_build_id(resolver, path, 0);
	if (!hunt->expected) {
		path = lm_fingerprint_path(resolver, path);
		hunt->expected = lm_recorded_build_id(resolver, path, 0);
		hunt->fingerprints = hunt->expected ? path : NULL;
	}
	hunt->ambiguous = hunt->expected && (lm_recorded_build_id(resolver, path, 1) ||
					     has_namesake(resolver, hunt->mapping));
}

struct lm_binary *lm_object_binary(struct lm_resolver *resolver, struct lm_object *object)
{
	const struct lm_mapping *mapping = object->first;
	struct hunt hunt = { resolver, object, mapping, .expected = &mapping->build_id };

	if (object->sought)
		return object->binary;
	object->sought = true;
	if (!mapping->build_id.size)
		expect_from_header(&hunt);
	if (!(mapping->kind == LM_MAPPING_VDSO ? find_vdso(&hunt) : find_file(&hunt)))
		object->trouble = explain(&hunt);
	return object->binary;
}
