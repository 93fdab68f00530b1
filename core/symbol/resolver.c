#include "symbol/resolver.h"

#include "base/error.h"
#include "base/options.h"
#include "language.h"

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

void lm_resolver_free(struct lm_resolver *resolver)
{
	if (!resolver)
		return;
	while (resolver->binaries) {
		struct lm_binary *binary = resolver->binaries;

		resolver->binaries = binary->next;
		lm_binary_free(binary);
	}
	lm_kernel_release(&resolver->kernel);
	lm_table_release(&resolver->processes);
	lm_table_release(&resolver->thread_names);
	lm_table_release(&resolver->backings);
	lm_table_release(&resolver->objects);
	lm_table_release(&resolver->warnings);
	lm_pool_release(&resolver->pool);
	free(resolver);
}

void lm_resolver_warn_once(struct lm_resolver *resolver, const char *message)
{
	if (!message || lm_table_find(&resolver->warnings, &message))
		return;
	lm_table_add(&resolver->warnings, &message);
	lm_context_warn(resolver->context, "%s", message);
}

const struct lm_build_id *lm_recorded_build_id(const struct lm_resolver *resolver, const char *path,
					       size_t index)
{
	/* A live recording has only the ids that we gave it. */
	const struct lm_recording *recording =
		resolver->options.live ? NULL : resolver->options.recording;
	const struct lm_recorded_binary *binary;

	for (size_t i = 0; recording && (binary = lm_recording_binary_at(recording, i)); i++) {
		bool guest = binary->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
			     binary->cpumode == PERF_RECORD_MISC_GUEST_USER;

		if (!guest && binary->build_id.size && strcmp(binary->path, path) == 0 && !index--)
			return &binary->build_id;
	}
	return NULL;
}

/* @saved holds the pool's pointer for each path and id that the recording has been given. */
static int save_build_id(struct lm_resolver *resolver, struct lm_recording *recording,
			 struct lm_table *saved, struct lm_recorded_binary binary,
			 struct lm_error *err)
{
	const char *key = lm_pool_format(&resolver->pool, "%s %s",
					 lm_build_id_text(&binary.build_id).text, binary.path);

	if (!binary.build_id.size || lm_table_find(saved, &key))
		return 0;
	if (!key || !lm_table_add(saved, &key))
		return LM_FAIL_MEMORY(err);
	binary.pid = -1;
	return lm_recording_add_binary(recording, &binary, err);
}

int lm_resolver_save_build_ids(struct lm_resolver *resolver, struct lm_recording *recording,
			       struct lm_error *err)
{
	__attribute__((cleanup(lm_table_release))) struct lm_table saved =
		LM_TABLE(const char *, const char *);
	struct lm_recorded_binary kernel = { .path = LM_KERNEL_NAME,
					     .cpumode = PERF_RECORD_MISC_KERNEL };
	int ret = 0;

	if (resolver->kernel.mapping) {
		kernel.build_id = lm_running_kernel_build_id(resolver->context);
		ret = save_build_id(resolver, recording, &saved, kernel, err);
	}
	for (size_t i = 0; !ret && i < resolver->objects.count; i++) {
		const struct lm_object_entry *entry = lm_table_at(&resolver->objects, i);
		struct lm_object *object = entry->object;
		struct lm_recorded_binary user = { .path = entry->key.path,
						   .cpumode = PERF_RECORD_MISC_USER };

		if (!object || !object->executable)
			continue;
		user.build_id = object->first->build_id;
		if (!user.build_id.size && lm_object_binary(resolver, object))
			user.build_id = object->binary->file.build_id;
		ret = save_build_id(resolver, recording, &saved, user, err);
	}
	return ret;
}
