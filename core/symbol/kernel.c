#include "symbol/resolver.h"

#include "language.h"
#include "synth/proc_text.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#define LAST_SYMBOL_ALIGNMENT 4096

struct loaded_module {
	const char *name; /* the pool's, in brackets */
	uint64_t address;
	bool compared, rebuilt; /* with the recorded one; since then */
};

void lm_kernel_release(struct lm_kernel *kernel)
{
	lm_spans_release(&kernel->kallsyms);
	lm_table_release(&kernel->modules);
}

/* The symbol whose address the kernel's mapping gives as its offset; NULL when it gives none. */
static const char *reference_symbol(const struct lm_kernel *kernel)
{
	const char *bracket = kernel->mapping ? strchr(kernel->mapping->path, ']') : NULL;

	return bracket && bracket[1] && kernel->mapping->offset ? bracket + 1 : NULL;
}

/* Looks at every symbol: those that mark places, as _text does, are not among the settled ones. */
static bool find_in_image(const struct lm_binary *image, const char *name, uint64_t *address)
{
	GElf_Shdr header;
	Elf_Scn *section = lm_elf_file_section(&image->file, ".symtab", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *found = elf_strptr(image->file.elf, header.sh_link, symbol.st_name);

		if (found && symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

/* Where distributions and `make modules_install` leave a vmlinux. Only its build id vouches. */
static struct lm_binary *find_installed_image(struct lm_resolver *resolver,
					      const struct lm_build_id *id)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	const char *release = lm_recorded_kernel_release(resolver);

	for (size_t i = 0; id && release && i < ARRAY_SIZE(places); i++) {
		const char *path =
			lm_pool_format(&resolver->pool, "%s%s%s%s", resolver->options.symfs ?: "",
				       places[i].before, release, places[i].after);
		struct lm_binary *image;

		if (lm_resolver_open_binary(resolver, path, &image) == 0 &&
		    lm_build_id_equal(id, &image->file.build_id))
			return image;
	}
	return NULL;
}

static struct lm_binary *get_image(struct lm_resolver *resolver)
{
	struct lm_kernel *kernel = &resolver->kernel;
	const struct lm_build_id *id;
	const char *reference, *trouble = NULL;
	uint64_t address = 0;

	if (kernel->image_sought)
		return kernel->image;
	kernel->image_sought = true;
	id = lm_recorded_kernel_build_id(resolver);
	reference = reference_symbol(kernel);
	if (!kernel->image && !(kernel->image = find_installed_image(resolver, id)))
		return NULL;
	if (id && !lm_build_id_equal(id, &kernel->image->file.build_id))
		trouble = lm_pool_format(&resolver->pool, "its build id is %s, not %s",
					 lm_build_id_text(&kernel->image->file.build_id).text,
					 lm_build_id_text(id).text);
	else if (reference && !find_in_image(kernel->image, reference, &address))
		trouble = lm_pool_format(&resolver->pool, "it has no symbol %s", reference);
	else if (reference)
		kernel->image_bias = kernel->mapping->offset - address;
	if (trouble) {
		lm_context_warn(resolver->context,
				"%s is not used: %s; give the vmlinux of the recorded kernel",
				kernel->image->path, trouble);
		kernel->image = NULL;
	}
	return kernel->image;
}

/* What to take from an address in @mapping to get one in the image as it was then loaded. */
static uint64_t trampoline_bias(const struct lm_mapping *mapping)
{
	return strcmp(mapping->path, LM_KERNEL_TRAMPOLINE) == 0 ? mapping->start - mapping->offset
								: 0;
}

bool lm_kernel_place(struct lm_resolver *resolver, const struct lm_mapping *mapping,
		     uint64_t address, struct lm_place *place)
{
	place->binary = get_image(resolver);
	place->bias = resolver->kernel.image_bias + trampoline_bias(mapping);
	place->address = address - place->bias;
	place->object_name = mapping->name;
	return place->binary;
}

static int add_kallsyms_line(void *user, char *line)
{
	struct lm_resolver *resolver = user;
	struct lm_spans *symbols = &resolver->kernel.kallsyms;
	struct lm_kallsyms_line parsed;
	struct lm_symbol_entry *entry;
	const char *module = NULL;
	char *name;

	if (!lm_parse_kallsyms_line(line, &parsed) || !parsed.address || parsed.name[0] == '$' ||
	    tolower((unsigned char)parsed.type) == 'a')
		return 0;
	name = lm_pool_allocate(&resolver->pool, strlen(parsed.name) + 1);
	if (!name ||
	    (parsed.module && !(module = lm_pool_format(&resolver->pool, "[%s]", parsed.module))))
		return -ENOMEM;
	entry = lm_spans_add(symbols, parsed.address, parsed.address);
	if (!entry)
		return -ENOMEM;
	entry->name = memcpy(name, parsed.name, strlen(parsed.name) + 1);
	entry->module = module;
	entry->order = symbols->count;
	entry->function = strchr("tTwW", parsed.type);
	return 0;
}

static int add_modules_line(void *user, char *line)
{
	struct lm_resolver *resolver = user;
	struct lm_modules_line parsed;
	struct loaded_module *module;
	const char *name;

	if (!lm_parse_modules_line(line, &parsed))
		return 0;
	name = lm_pool_format(&resolver->pool, "[%s]", parsed.name);
	module = name ? lm_table_add(&resolver->kernel.modules, &name) : NULL;
	if (module)
		module->address = parsed.address;
	return 0;
}

/*
 * Without CONFIG_KALLSYMS_ALL no variable is listed, so the kernel's data lies after a symbol that
 * only marks the end of something else.
 */
static bool marks_an_end(const struct lm_symbol_entry *entry)
{
	if (strcmp(entry->name, "_etext") == 0 || strcmp(entry->name, "_einittext") == 0)
		return true;
	return !entry->function && starts_with(entry->name, "__stop_");
}

static int compare_kallsyms(const void *left, const void *right)
{
	const struct lm_symbol_entry *a = left, *b = right;

	return COMPARE(a->span.start, b->span.start) ?:
	       COMPARE(marks_an_end(b), marks_an_end(a)) ?:
	       COMPARE(a->order, b->order);
}

/* A symbol lasts until the next. Of aliases only the last, which perf shows, takes up room. */
static void end_kallsyms(struct lm_spans *symbols)
{
	struct lm_symbol_entry *entries = (struct lm_symbol_entry *)symbols->elements;

	sort_array(entries, symbols->count, sizeof(*entries), compare_kallsyms);
	for (size_t i = 0; i < symbols->count; i++) {
		uint64_t page_end = (entries[i].span.start | (LAST_SYMBOL_ALIGNMENT - 1)) + 1;
		const struct lm_symbol_entry *next =
			i + 1 < symbols->count ? &entries[i + 1] : NULL;

		if (marks_an_end(&entries[i]))
			continue;
		if (next && next->module == entries[i].module)
			entries[i].span.end = next->span.start;
		else
			entries[i].span.end = next ? MIN(page_end, next->span.start) : page_end;
	}
}

static const struct lm_symbol_entry *find_in_kallsyms(const struct lm_spans *symbols,
						      const char *name)
{
	for (size_t i = 0; i < symbols->count; i++) {
		const struct lm_symbol_entry *entry = lm_spans_at(symbols, i);

		if (strcmp(entry->name, name) == 0)
			return entry;
	}
	return NULL;
}

/* Returns why there are no symbols, or NULL. */
static const char *read_kallsyms(struct lm_resolver *resolver)
{
	struct lm_kernel *kernel = &resolver->kernel;
	const char *reference = reference_symbol(kernel), *path = resolver->options.kallsyms;
	const struct lm_symbol_entry *entry;
	char buffer[PATH_MAX];

	if (!path && !lm_kernel_is_running_here(resolver))
		return "the recording is not from the kernel that runs here; give its vmlinux";
	if (!path && !lm_context_path(resolver->context, buffer, sizeof(buffer), "/proc/modules"))
		lm_each_line(buffer, add_modules_line, resolver);
	if (!path && !lm_context_path(resolver->context, buffer, sizeof(buffer), "/proc/kallsyms"))
		path = buffer;
	if (!path || lm_each_line(path, add_kallsyms_line, resolver) || !kernel->kallsyms.count)
		return "kallsyms gives no addresses; it needs CAP_SYSLOG and "
		       "kernel.kptr_restrict below 2";
	end_kallsyms(&kernel->kallsyms);
	if (!reference)
		return kernel->mapping && !kernel->mapping->start && !resolver->options.live
			       ? "the recorder was not allowed to see where the kernel was loaded"
			       : NULL;
	entry = find_in_kallsyms(&kernel->kallsyms, reference);
	if (!entry)
		return "kallsyms lacks the symbol by which the recording places the kernel";
	kernel->kallsyms_bias = kernel->mapping->offset - entry->span.start;
	return NULL;
}

static struct lm_spans *get_kallsyms(struct lm_resolver *resolver)
{
	struct lm_kernel *kernel = &resolver->kernel;
	const char *trouble;

	if (kernel->kallsyms_read)
		return &kernel->kallsyms;
	kernel->kallsyms_read = true;
	kernel->kallsyms = LM_SPANS(struct lm_symbol_entry);
	kernel->modules = LM_TABLE(const char *, struct loaded_module);
	trouble = read_kallsyms(resolver);
	if (trouble) {
		lm_spans_release(&kernel->kallsyms);
		lm_context_warn(resolver->context, "no names for the kernel%s: %s",
				get_image(resolver) ? "'s modules" : "", trouble);
	}
	return &kernel->kallsyms;
}

static bool is_rebuilt(struct lm_resolver *resolver, const struct lm_mapping *mapping,
		       struct loaded_module *module)
{
	const struct lm_build_id *recorded;
	struct lm_build_id loaded;

	if (module->compared)
		return module->rebuilt;
	module->compared = true;
	recorded = mapping->build_id.size ? &mapping->build_id
					  : lm_recorded_build_id(resolver, mapping->path, 0);
	loaded = lm_loaded_module_build_id(resolver->context, module->name);
	module->rebuilt = recorded && loaded.size && !lm_build_id_equal(recorded, &loaded);
	if (module->rebuilt)
		lm_context_warn(resolver->context,
				"no names for the module %s: the one that is loaded has the build "
				"id %s, not %s; record again",
				module->name, lm_build_id_text(&loaded).text,
				lm_build_id_text(recorded).text);
	return module->rebuilt;
}

struct lm_symbol_entry *lm_kallsyms_find(struct lm_resolver *resolver,
					 const struct lm_mapping *mapping, uint64_t address,
					 uint64_t *bias)
{
	const struct lm_spans *symbols = get_kallsyms(resolver);
	const char *module = mapping->kind == LM_MAPPING_MODULE ? mapping->name : NULL;
	struct loaded_module *loaded = lm_table_find(&resolver->kernel.modules, &module);
	struct lm_symbol_entry *entry;

	if (loaded && is_rebuilt(resolver, mapping, loaded))
		return NULL;
	if (module)
		*bias = loaded ? mapping->start - loaded->address : 0;
	else
		*bias = resolver->kernel.kallsyms_bias + trampoline_bias(mapping);
	entry = lm_spans_find(symbols, address - *bias);
	return entry && entry->module == module ? entry : NULL;
}

int lm_resolver_kernel_address(struct lm_resolver *resolver, const char *name, uint64_t *address,
			       struct lm_error *err)
{
	const struct lm_kernel *kernel = &resolver->kernel;
	const struct lm_binary *image = get_image(resolver);
	const struct lm_symbol_entry *entry;

	if (image && find_in_image(image, name, address)) {
		*address += kernel->image_bias;
		return 0;
	}
	entry = find_in_kallsyms(get_kallsyms(resolver), name);
	if (!image && !kernel->kallsyms.count)
		return LM_FAIL(err, -ENODATA,
			       "cannot look up %s: the kernel's symbols are not at hand", name);
	/* In another boot, modules were elsewhere. */
	if (!entry || (entry->module && kernel->kallsyms_bias))
		return LM_FAIL(err, -ENOENT, "the kernel has no symbol %s", name);
	*address = entry->span.start + kernel->kallsyms_bias;
	return 0;
}
