/* Where the kernel's image, its entry trampolines and its modules are. */
#include <linesman/synth.h>

#include "base/array.h"
#include "language.h"
#include "synth/proc_text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define TRAMPOLINE_SIZE 4096

struct image {
	uint64_t physical_start; /* these two are from /proc/iomem */
	uint64_t physical_end;
	bool whole_file; /* read kallsyms to its end */
	uint64_t text; /* _text */
	uint64_t code; /* _stext */
	uint64_t last; /* the highest symbol that follows it */
	uint64_t end; /* _end */
	uint64_t trampoline_source; /* where the image has the page that is mapped for each CPU */
	uint64_t *trampolines;
	size_t trampoline_count;
	size_t trampoline_capacity;
};

static int deliver_mapping(const char *name, uint64_t start, uint64_t length, uint64_t offset,
			   struct lm_sink sink, struct lm_error *err)
{
	struct lm_record record = {
		.type = PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_KERNEL,
		.sample_id = { .pid = -1 },
		.mmap = { .pid = -1,
			  .start = start,
			  .length = length,
			  .file_offset = offset,
			  .protection = PROT_READ | PROT_EXEC,
			  .path = name },
	};

	return lm_sink_deliver(sink, &record, err);
}

static int each_line_at(const struct lm_context *context, const char *name,
			int (*visit)(void *user, char *line), void *user)
{
	char path[PATH_MAX];

	return lm_context_path(context, path, sizeof(path), "%s", name)
		       ?: lm_each_line(path, visit, user);
}

static int note_physical_range(void *user, char *line)
{
	struct image *image = user;
	uint64_t start, end;
	const char *name;

	/* Without CAP_SYS_ADMIN every range starts at 0. */
	if (!lm_parse_iomem_line(line, &start, &end, &name) || !start)
		return 0;
	if (strcmp(name, "Kernel code") == 0)
		image->physical_start = start;
	else if (strcmp(name, "Kernel data") == 0 || strcmp(name, "Kernel bss") == 0)
		image->physical_end = MAX(image->physical_end, end);
	return 0;
}

/* Only x86-64 kernels from 4.14 to 4.19 have them, at the very end of kallsyms. */
static bool may_have_trampolines(const struct lm_context *context)
{
	AUTOFREE char *release = NULL;

	return lm_context_read(context, &release, NULL, "/proc/sys/kernel/osrelease") ||
	       strtol(release, NULL, 10) < 5;
}

static int note_symbol(void *user, char *line)
{
	struct image *image = user;
	struct lm_kallsyms_line symbol;

	if (!lm_parse_kallsyms_line(line, &symbol) || symbol.module)
		return 0;
	if (strcmp(symbol.name, LM_KERNEL_TRAMPOLINE) == 0) {
		if (lm_array_reserve(&image->trampolines, &image->trampoline_capacity,
				     image->trampoline_count + 1, sizeof(*image->trampolines)))
			return -ENOMEM;
		image->trampolines[image->trampoline_count++] = symbol.address;
		return 0;
	}
	if (strcmp(symbol.name, "_text") == 0) {
		image->text = symbol.address;
	} else if (strcmp(symbol.name, "_stext") == 0) {
		image->code = symbol.address;
		if (!symbol.address)
			return 1;
	} else if (strcmp(symbol.name, "_end") == 0) {
		image->end = symbol.address;
	} else if (strcmp(symbol.name, "_entry_trampoline") == 0) {
		image->trampoline_source = symbol.address;
	}
	if (symbol.type != 'A' && symbol.type != 'a')
		image->last = MAX(image->last, symbol.address);
	/* The file is sorted, so _text cannot come after this. */
	return !image->whole_file && image->code && symbol.address > image->code;
}

/*
 * The kernel takes some 50 ms to print kallsyms, and the image's end is near the last line. The
 * image is as long in virtual memory as in physical, so /proc/iomem saves reading that far.
 */
static int find_image(const struct lm_context *context, struct image *image)
{
	int ret;

	each_line_at(context, "/proc/iomem", note_physical_range, image);
	image->whole_file = !image->physical_start ||
			    image->physical_end <= image->physical_start ||
			    may_have_trampolines(context);
	ret = each_line_at(context, "/proc/kallsyms", note_symbol, image);
	if (!image->whole_file)
		image->end = MAX(image->text, image->code) +
			     roundup(image->physical_end - image->physical_start, getpagesize());
	else if (!image->end)
		image->end = roundup(image->last + 1, getpagesize());
	return MIN(ret, 0);
}

static void release_image(struct image *image)
{
	free(image->trampolines);
}

int lm_synth_kernel(const struct lm_context *context, struct lm_sink sink, struct lm_error *err)
{
	__attribute__((cleanup(release_image))) struct image image = {};
	int ret = find_image(context, &image);
	uint64_t start = image.text ?: image.code;

	if (ret && ret != -ENOENT && ret != -EACCES && ret != -EPERM)
		return LM_FAIL_SYSTEM(err, -ret, "cannot read /proc/kallsyms");
	if (!start || image.end <= start) {
		lm_context_warn(context,
				"/proc/kallsyms gives no addresses, so the kernel has no "
				"mapping; it needs CAP_SYSLOG and kernel.kptr_restrict below 2");
		return 0;
	}
	/* The name ends in a symbol and the offset is its address: readers undo KASLR by that. */
	ret = deliver_mapping(image.text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext",
			      start, image.end - start, start, sink, err);
	for (size_t i = 0; !ret && i < image.trampoline_count; i++)
		ret = deliver_mapping(LM_KERNEL_TRAMPOLINE, image.trampolines[i], TRAMPOLINE_SIZE,
				      image.trampoline_source, sink, err);
	return ret;
}

struct module {
	uint64_t address;
	uint64_t size;
	char name[72]; /* the kernel allows 55 bytes, and the brackets */
};

struct module_list {
	struct module *modules;
	size_t count;
	size_t capacity;
};

static int note_module(void *user, char *line)
{
	struct module_list *list = user;
	struct lm_modules_line parsed;
	struct module *module;

	if (!lm_parse_modules_line(line, &parsed) || !parsed.address)
		return 0;
	module = lm_array_append(&list->modules, &list->count, &list->capacity, sizeof(*module));
	if (!module)
		return -ENOMEM;
	module->address = parsed.address;
	module->size = parsed.size;
	snprintf(module->name, sizeof(module->name), "[%.64s]", parsed.name);
	return 0;
}

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct module *)a)->address, ((const struct module *)b)->address);
}

int lm_synth_modules(const struct lm_context *context, struct lm_sink sink, struct lm_error *err)
{
	struct module_list list = {};
	int ret = each_line_at(context, "/proc/modules", note_module, &list);
	AUTOFREE struct module *modules = list.modules;

	/* A kernel that cannot load modules has no such file. */
	if (ret && ret != -ENOENT && ret != -EACCES)
		return LM_FAIL_SYSTEM(err, -ret, "cannot read /proc/modules");
	if (!modules)
		return 0;
	qsort(modules, list.count, sizeof(*modules), compare_modules);
	ret = 0;
	for (size_t i = 0; !ret && i < list.count; i++) {
		uint64_t size = modules[i].size;

		/* The size counts data that may lie elsewhere, and so runs into the next. */
		if (i + 1 < list.count)
			size = MIN(size, modules[i + 1].address - modules[i].address);
		ret = deliver_mapping(modules[i].name, modules[i].address, size, 0, sink, err);
	}
	return ret;
}
