/* What the recording says of its binaries and its kernel. */
#include "symbol/resolver.h"

#include "language.h"
#include "synth/proc_text.h"

#include <string.h>

const struct lm_build_id *lm_recording_build_id(const struct lm_recording *recording,
						const char *path, size_t index)
{
	const struct lm_recorded_binary *binary;

	for (size_t i = 0; recording && path && (binary = lm_recording_binary_at(recording, i));
	     i++) {
		bool guest = binary->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
			     binary->cpumode == PERF_RECORD_MISC_GUEST_USER;

		if (!guest && binary->build_id.size && strcmp(binary->path, path) == 0 && !index--)
			return &binary->build_id;
	}
	return NULL;
}

const struct lm_build_id *lm_recorded_build_id(const struct lm_resolver *resolver, const char *path,
					       size_t index)
{
	/* A live recording has only the ids that we gave it. */
	return lm_recording_build_id(resolver->options.live ? NULL : resolver->options.recording,
				     path, index);
}

/* Under the file's own path, perf would take it for a build id, and refuse the file. */
const char *lm_fingerprint_path(struct lm_resolver *resolver, const char *path)
{
	return lm_pool_format(&resolver->pool, "[checksum]%s", path);
}

const struct lm_build_id *lm_recorded_kernel_build_id(const struct lm_resolver *resolver)
{
	const struct lm_mapping *mapping = resolver->kernel.mapping;

	if (mapping && mapping->build_id.size)
		return &mapping->build_id;
	return lm_recorded_build_id(resolver, LM_KERNEL_NAME, 0);
}

const char *lm_recorded_kernel_release(const struct lm_resolver *resolver)
{
	const struct lm_recording *recording = resolver->options.recording;

	return recording ? lm_recording_text(recording, LM_RECORDING_KERNEL_RELEASE) : NULL;
}

bool lm_kernel_is_running_here(const struct lm_resolver *resolver)
{
	const struct lm_build_id *recorded = lm_recorded_kernel_build_id(resolver);
	struct lm_build_id running = lm_running_kernel_build_id(resolver->context);
	const char *release = lm_recorded_kernel_release(resolver);
	AUTOFREE char *running_release = NULL;

	if (resolver->options.live)
		return true;
	if (recorded && running.size)
		return lm_build_id_equal(recorded, &running);
	return release &&
	       !lm_context_read(resolver->context, &running_release, NULL,
				"/proc/sys/kernel/osrelease") &&
	       strcmp(release, running_release) == 0;
}
