#include "c2c/publish/runtime.h"

#include "c2c/publish/naming.h"

#include <fnmatch.h>

/* Set-up by malloc() and memset(), or a last look by the program. */
#define STRAY_SAMPLES 2
#define STRAY_ONE_IN 50

/* The patterns are fnmatch()'s, with FNM_EXTMATCH. */
static const struct runtime {
	const char *name;
	const char *objects;
	const char *symbols; /* where it is linked statically */
	const char *inlined; /* its templates and generics, as DWARF names their functions */
	const char *services; /* the functions that work on the program's own locks and data */
} runtimes[] = {
	{ "libgomp", "libgomp[.-]*", "@(gomp|GOMP)_*", NULL,
	  "@(*omp_*_lock*|GOMP_@(atomic|critical)*)" },
	{ "libomp", "lib@(omp|iomp5)[.-]*", "__kmp*", NULL,
	  "@(*_lock*|__kmpc_*@(atomic|critical)*)" },
	{ "TBB", "libtbb?(malloc).*", NULL,
	  "tbb::detail::@(d0::|?[0-9]::@(start_|task|wait_|node|*tree|small_object|*partition_type|"
	  "*_mode|range_vector|blocked_range|lambda_reduce_body|parallel_for_body|function_task|"
	  "function_invoker|reference_vertex))*",
	  "*mutex*" },
	{ "Rayon", NULL, NULL, "@(rayon_core|crossbeam_deque|crossbeam_epoch)::*", NULL },
	{ "the Go runtime", NULL, "@(runtime[./]|internal/runtime/)*", NULL,
	  "@(runtime.@(mem|typed|duff|map|chan|select|sem)*|*/maps.*|*/atomic.*)" },
	{ "the JVM", "libjvm.*", NULL, NULL, "@(Unsafe_*|*Copy*)" },
	{ "the allocator", "lib@(je|tc|mi)malloc*",
	  "@(?(_int_|__libc_|c)@(malloc|calloc|realloc|memalign|free)|malloc_consolidate|"
	  "unlink_chunk*|__lll_lock_*_private)",
	  NULL, NULL },
};

static bool matches(const char *pattern, const char *name)
{
	return pattern && name && !fnmatch(pattern, name, FNM_EXTMATCH);
}

const char *lm_runtime_of_code(const char *object, const char *symbol)
{
	for (const struct runtime *at = runtimes; at < runtimes + ARRAY_SIZE(runtimes); at++)
		if (matches(at->objects, object) || matches(at->symbols, symbol))
			return matches(at->services, symbol) ? NULL : at->name;
	return NULL;
}

const char *lm_runtime_of_source(const struct lm_source *source)
{
	for (; source; source = source->system ? source->caller : NULL)
		for (const struct runtime *at = runtimes; at < runtimes + ARRAY_SIZE(runtimes);
		     at++)
			if (matches(at->inlined, source->function))
				return at->name;
	return NULL;
}

static const char *runtime_of_site(struct lm_c2c *c2c, const struct lm_site *site)
{
	const struct lm_symbol *symbol =
		lm_resolver_symbol(c2c->resolver, site->mapping, site->code.address);
	const char *runtime = lm_runtime_of_code(site->mapping ? site->mapping->name : NULL,
						 symbol ? symbol->name : NULL);

	if (runtime || lm_c2c_is_system_library(site->mapping))
		return runtime;
	return lm_runtime_of_source(
		lm_resolver_source(c2c->resolver, site->mapping, site->code.address));
}

const char *lm_c2c_runtime_of_line(struct lm_c2c *c2c, const struct lm_line_detail *detail)
{
	uint64_t samples = lm_c2c_count(&detail->stats, LM_C2C_NR_ENTRIES), strays = 0;
	const struct lm_row *costliest = lm_costliest_row(detail);
	const char *runtime = costliest ? runtime_of_site(c2c, costliest->site) : NULL;

	if (!runtime)
		return NULL;
	LM_FOREACH_ROW(row, detail)
		if (!runtime_of_site(c2c, row->site))
			strays += lm_c2c_count(&row->stats, LM_C2C_NR_ENTRIES);
	return strays <= MAX(STRAY_SAMPLES, samples / STRAY_ONE_IN) ? runtime : NULL;
}
