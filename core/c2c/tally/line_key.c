#include "c2c/tally/line_key.h"

#include "language.h"
#include "symbol/resolver.h"

#include <string.h>

enum {
	MEMORY_UNMAPPED = 1,
	MEMORY_KERNEL,
	MEMORY_NUMBERED, /* and up */
};

struct file_identity {
	uint64_t inode;
	uint64_t generation;
	uint32_t major;
	uint32_t minor;
	uint8_t build_id[24];
};

void lm_key_maker_begin(struct lm_key_maker *maker, unsigned int line_size, bool by_backing)
{
	maker->line_mask = -(uint64_t)line_size;
	maker->by_backing = by_backing;
	maker->files = LM_TABLE(struct file_identity, struct file_identity);
}

void lm_key_maker_release(struct lm_key_maker *maker)
{
	lm_table_release(&maker->files);
}

void lm_key_maker_forget_mappings(struct lm_key_maker *maker)
{
	memset(maker->rules, 0, sizeof(maker->rules));
}

/* perf goes by the virtual address in these, and by the offset in the file elsewhere. */
static bool perf_sees_no_file(const struct lm_mapping *mapping)
{
	static const char *const prefixes[] = { "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(mapping->path, prefixes[i]))
			return true;
	}
	return mapping->kind == LM_MAPPING_ANONYMOUS || mapping->kind == LM_MAPPING_HEAP ||
	       mapping->kind == LM_MAPPING_STACK;
}

static int follow_perf(struct lm_key_maker *maker, const struct lm_mapping *mapping,
		       struct lm_key_rule *rule)
{
	struct file_identity identity = {
		mapping->inode, mapping->generation, mapping->major, mapping->minor, { 0 }
	};
	const struct file_identity *entry;

	memcpy(identity.build_id, mapping->build_id.bytes, mapping->build_id.size);
	entry = lm_table_add(&maker->files, &identity);
	if (!entry)
		return -ENOMEM;
	rule->memory = MEMORY_NUMBERED + (entry - (struct file_identity *)maker->files.entries);
	rule->bias = perf_sees_no_file(mapping) ? 0 : mapping->offset - mapping->start;
	rule->per_process = !mapping->shared &&
			    !memcmp(&identity, &(struct file_identity){ 0 }, sizeof(identity));
	return 0;
}

static void follow_backing(const struct lm_mapping *mapping, struct lm_key_rule *rule)
{
	if (mapping->shared && mapping->backing) {
		rule->memory = MEMORY_NUMBERED + 2 * mapping->backing;
		rule->bias = mapping->offset - mapping->start;
	} else {
		rule->memory = MEMORY_NUMBERED + 2 * mapping->space + 1;
		/* A library that is unloaded leaves its addresses to the next. */
		rule->image = (int32_t)lm_mapped_image(mapping);
	}
}

int lm_key_rule_make(struct lm_key_maker *maker, const struct lm_mapping *mapping,
		     struct lm_key_rule *rule)
{
	*rule = (struct lm_key_rule){ .mapping = mapping };
	if (!mapping) {
		rule->memory = MEMORY_UNMAPPED;
	} else if (mapping->kind == LM_MAPPING_KERNEL || mapping->kind == LM_MAPPING_MODULE) {
		rule->memory = MEMORY_KERNEL;
	} else if (maker->by_backing) {
		follow_backing(mapping, rule);
	} else {
		return follow_perf(maker, mapping, rule);
	}
	return 0;
}
