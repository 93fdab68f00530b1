/* Undoes the loading of a binary: from an address in a mapping to one that its tables use. */
#include "symbol/resolver.h"

#include "language.h"

#include <sys/mman.h>

/* Passes a string of the pool's to the context, unless it has been passed before. */
static void warn_once(struct lm_resolver *resolver, const char *message)
{
	if (!message || lm_table_find(&resolver->warnings, &message))
		return;
	lm_table_add(&resolver->warnings, &message);
	lm_context_warn(resolver->context, "%s", message);
}

/*
 * The segment by which @mapping's file was loaded at @address. Neighbouring segments share a page
 * of the file, so its offset alone may fit two.
 */
static const GElf_Phdr *find_segment(const struct lm_elf_file *file,
				     const struct lm_mapping *mapping, uint64_t address)
{
	uint64_t offset = address - mapping->start + mapping->offset;
	uint64_t mapped_end = mapping->offset + (mapping->end - mapping->start);
	const GElf_Phdr *best = NULL;
	int best_score = 0;

	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		bool executable = segment->p_flags & PF_X, writable = segment->p_flags & PF_W;
		int score = 1;

		if (segment->p_offset >= mapped_end ||
		    segment->p_offset + segment->p_memsz <= mapping->offset)
			continue;
		score += 4 * (executable && (mapping->protection & PROT_EXEC));
		score += 4 * (writable && (mapping->protection & PROT_WRITE));
		score += 2 * (offset - segment->p_offset < segment->p_filesz);
		score += offset - segment->p_offset < segment->p_memsz;
		if (score >= best_score) {
			best = segment;
			best_score = score;
		}
	}
	return best;
}

bool lm_resolver_place(struct lm_resolver *resolver, const struct lm_mapping *mapping,
		       uint64_t address, struct lm_place *place)
{
	const struct lm_mapped *mapped = (const struct lm_mapped *)mapping;
	const GElf_Phdr *segment;
	bool zero_filled;

	if (!mapping)
		return false;
	if (mapping->kind == LM_MAPPING_KERNEL)
		return lm_kernel_place(resolver, mapping, address, place);
	zero_filled = mapped->file_below;
	mapped = mapped->file_below ?: mapped;
	mapping = &mapped->mapping;
	/* Loaders map privately. */
	if (!mapped->object || (mapping->shared && !(mapping->protection & PROT_EXEC)))
		return false;
	place->binary = lm_object_binary(resolver, mapped->object);
	if (!place->binary) {
		if (!zero_filled)
			warn_once(resolver, TAKE(mapped->object->trouble));
		return false;
	}
	segment = find_segment(&place->binary->file, mapping, MIN(address, mapping->end - 1));
	if (!segment)
		return false;
	place->bias = mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);
	place->address = address - place->bias;
	place->object_name = mapping->name;
	segment = lm_elf_file_segment_at(&place->binary->file, place->address);
	return segment && (!zero_filled || place->address - segment->p_vaddr >= segment->p_filesz);
}
