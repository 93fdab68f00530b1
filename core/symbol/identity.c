/* What a recording says of each binary, so that a report can tell it from a later build. */
#include "symbol/resolver.h"

#include "base/error.h"
#include "language.h"

static int add_once(struct lm_recording *recording, const char *path, struct lm_build_id id,
		    uint16_t cpumode, struct lm_error *err)
{
	const struct lm_build_id *known;

	if (!path)
		return LM_FAIL_MEMORY(err);
	if (!id.size)
		return 0;
	for (size_t i = 0; (known = lm_recording_build_id(recording, path, i)); i++)
		if (lm_build_id_equal(known, &id))
			return 0;
	return lm_recording_add_binary(recording,
				       &(struct lm_recorded_binary){ path, id, -1, cpumode }, err);
}

static int identify_object(struct lm_resolver *resolver, struct lm_object *object,
			   struct lm_recording *recording, struct lm_error *err)
{
	const char *path = object->first->path;
	struct lm_build_id id = object->first->build_id;

	if (!id.size && lm_object_binary(resolver, object))
		id = object->binary->file.build_id;
	if (!id.size && object->binary) {
		id = lm_elf_file_fingerprint(&object->binary->file);
		path = lm_fingerprint_path(resolver, path);
	}
	object->identified = id.size;
	return add_once(recording, path, id, PERF_RECORD_MISC_USER, err);
}

static int identify_kernel(const struct lm_resolver *resolver, struct lm_recording *recording,
			   struct lm_error *err)
{
	return add_once(recording, LM_KERNEL_NAME, lm_running_kernel_build_id(resolver->context),
			PERF_RECORD_MISC_KERNEL, err);
}

int lm_resolver_identify(struct lm_resolver *resolver, const struct lm_mapped *mapped)
{
	struct lm_recording *recording = resolver->options.identify_in;
	const struct lm_mapping *mapping = &mapped->mapping;
	struct lm_object *object = mapped->object;

	if (!recording || mapped->one_function)
		return 0;
	if (mapping == resolver->kernel.mapping)
		return identify_kernel(resolver, recording, NULL);
	if (mapping->kind == LM_MAPPING_MODULE)
		return add_once(recording, mapping->path,
				lm_loaded_module_build_id(resolver->context, mapping->name),
				PERF_RECORD_MISC_KERNEL, NULL);
	if (object && object->executable && !object->identified)
		return identify_object(resolver, object, recording, NULL);
	return 0;
}

int lm_resolver_save_build_ids(struct lm_resolver *resolver, struct lm_recording *recording,
			       struct lm_error *err)
{
	int ret = resolver->kernel.mapping ? identify_kernel(resolver, recording, err) : 0;

	for (size_t i = 0; !ret && i < resolver->objects.count; i++) {
		const struct lm_object_entry *entry = lm_table_at(&resolver->objects, i);
		struct lm_object *object = entry->object;

		if (object && object->executable &&
		    !(object->identified && recording == resolver->options.identify_in))
			ret = identify_object(resolver, object, recording, err);
	}
	return ret;
}
