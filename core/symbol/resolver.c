#include "symbol/resolver.h"

#include "base/error.h"
#include "base/options.h"
#include "language.h"
#include "symbol/debug_info.h"
#include "symbol/perf_map.h"

#include <string.h>
#include <sys/stat.h>

DEFINE_AUTO(lm_resolver);

static bool keep_string(struct lm_pool *pool, const char **text)
{
	if (*text && **text)
		return (*text = lm_pool_string(pool, *text));
	*text = NULL;
	return true;
}

/* Files that the user named are checked at once: a slip must not pass for a lack of symbols. */
static int check_named_files(struct lm_resolver *resolver, struct lm_error *err)
{
	const struct lm_resolver_options *options = &resolver->options;
	struct stat status;
	int ret;

	if (options->symfs && stat(options->symfs, &status))
		return LM_FAIL_SYSTEM(err, errno, "cannot use %s as the root for symbols",
				      options->symfs);
	if (options->symfs && !S_ISDIR(status.st_mode))
		return LM_FAIL_SYSTEM(err, ENOTDIR, "cannot use %s as the root for symbols",
				      options->symfs);
	if (options->kallsyms && access(options->kallsyms, R_OK))
		return LM_FAIL_SYSTEM(err, errno, "cannot read %s", options->kallsyms);
	if (!options->vmlinux)
		return 0;
	ret = lm_resolver_open_binary(resolver, options->vmlinux, &resolver->kernel.image);
	if (ret == -ENOEXEC)
		return LM_FAIL(err, ret, "%s is not an ELF file; give the uncompressed vmlinux",
			       options->vmlinux);
	return ret ? LM_FAIL_SYSTEM(err, -ret, "cannot open %s", options->vmlinux) : 0;
}

int lm_resolver_new(const struct lm_context *context, const struct lm_resolver_options *options,
		    struct lm_resolver **resolver, struct lm_error *err)
{
	AUTO(lm_resolver) *made = calloc(1, sizeof(*made));
	int ret;

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->context = context;
	made->warnings = LM_TABLE(const char *, const char *);
	lm_pool_init(&made->pool);
	lm_replay_init(made);
	ret = lm_options_copy(&made->options, sizeof(made->options), options, err);
	if (!ret && made->options.live)
		ret = lm_context_check_pids(context, err);
	if (ret)
		return ret;
	if (!keep_string(&made->pool, &made->options.symfs) ||
	    !keep_string(&made->pool, &made->options.vmlinux) ||
	    !keep_string(&made->pool, &made->options.kallsyms))
		return LM_FAIL_MEMORY(err);
	ret = check_named_files(made, err);
	if (!ret)
		*resolver = TAKE(made);
	return ret;
}

static void free_binary(struct lm_binary *binary)
{
	lm_debug_info_free(binary->debug_info);
	lm_frame_rules_free(binary->frame_rules);
	lm_spans_release(&binary->symbols);
	lm_spans_release(&binary->unwind_ranges);
	lm_elf_file_close(&binary->debug_file);
	lm_elf_file_close(&binary->file);
	free(binary);
}

void lm_resolver_free(struct lm_resolver *resolver)
{
	if (!resolver)
		return;
	while (resolver->binaries) {
		struct lm_binary *binary = resolver->binaries;

		resolver->binaries = binary->next;
		free_binary(binary);
	}
	lm_perf_maps_release(&resolver->perf_maps);
	lm_kernel_release(&resolver->kernel);
	lm_table_release(&resolver->processes);
	lm_table_release(&resolver->thread_names);
	lm_table_release(&resolver->backings);
	lm_table_release(&resolver->objects);
	lm_table_release(&resolver->warnings);
	lm_pool_release(&resolver->pool);
	free(resolver);
}
