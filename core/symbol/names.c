/* Symbols and code by address. */
#include "symbol/resolver.h"

#include "symbol/perf_map.h"

#include <string.h>
#include <sys/mman.h>

/* One function of a file, placed by @bias. Processes often have the same file at the same place. */
static const struct lm_symbol *hand_out(struct lm_resolver *resolver, struct lm_symbol_entry *entry,
					uint64_t bias, const char *object)
{
	const struct lm_symbol *latest = entry->latest;
	struct lm_pool *pool = &resolver->pool;
	struct lm_symbol symbol;

	if (latest && latest->start == entry->span.start + bias && latest->object == object)
		return latest;
	memset(&symbol, 0, sizeof(symbol));
	symbol.linkage_name = latest ? latest->linkage_name : lm_pool_string(pool, entry->name);
	if (resolver->options.mangled)
		symbol.name = symbol.linkage_name;
	else
		symbol.name = latest ? latest->name : lm_demangle(pool, entry->name);
	symbol.object = object;
	symbol.start = entry->span.start + bias;
	symbol.size = entry->span.end - entry->span.start;
	symbol.function = entry->function;
	if (!symbol.name || !symbol.linkage_name)
		return NULL;
	return entry->latest = lm_pool_intern(pool, &symbol, sizeof(symbol));
}

const struct lm_symbol *lm_resolver_symbol(struct lm_resolver *resolver,
					   const struct lm_mapping *mapping, uint64_t address)
{
	struct lm_symbol_entry *entry = NULL, whole;
	struct lm_place place;

	if (!mapping)
		return NULL;
	if (((const struct lm_mapped *)mapping)->one_function) {
		whole = (struct lm_symbol_entry){ .span = { mapping->start, mapping->end },
						  .name = mapping->path,
						  .function = true };
		return hand_out(resolver, &whole, 0, mapping->name);
	}
	if (lm_resolver_place(resolver, mapping, address, &place)) {
		entry = lm_spans_find(lm_binary_symbols(place.binary), place.address);
	} else if (mapping->kind == LM_MAPPING_KERNEL || mapping->kind == LM_MAPPING_MODULE) {
		entry = lm_kallsyms_find(resolver, mapping, address, &place.bias);
		place.object_name = mapping->name;
	} else if (mapping->protection & PROT_EXEC &&
		   (mapping->kind != LM_MAPPING_FILE || mapping->deleted)) {
		entry = lm_perf_map_find(resolver, mapping->pid, address);
		place = (struct lm_place){ .object_name = mapping->name };
	}
	return entry ? hand_out(resolver, entry, place.bias, place.object_name) : NULL;
}

const struct lm_code *lm_resolver_code(struct lm_resolver *resolver,
				       const struct lm_mapping *mapping, uint64_t address)
{
	const struct lm_span *function = NULL;
	struct lm_place place;
	struct lm_code code;

	if (lm_resolver_place(resolver, mapping, address, &place))
		function = lm_binary_function(place.binary, place.address);
	if (!function)
		return NULL;
	memset(&code, 0, sizeof(code));
	code.start = function->start + place.bias;
	code.size = function->end - function->start;
	code.bytes = lm_elf_file_bytes(&place.binary->file, function->start, code.size);
	code.machine = place.binary->file.header.e_machine;
	return code.bytes ? lm_pool_intern(&resolver->pool, &code, sizeof(code)) : NULL;
}
