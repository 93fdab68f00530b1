#include "symbol/build_id.h"

#include "base/cursor.h"
#include "language.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

struct lm_build_id lm_build_id_from(const void *bytes, size_t size)
{
	struct lm_build_id id = { .size = MIN(size, LM_BUILD_ID_LIMIT) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool lm_build_id_equal(const struct lm_build_id *a, const struct lm_build_id *b)
{
	struct lm_build_id padded_a = lm_build_id_from(a->bytes, a->size);
	struct lm_build_id padded_b = lm_build_id_from(b->bytes, b->size);

	return memcmp(padded_a.bytes, padded_b.bytes, LM_BUILD_ID_LIMIT) == 0;
}

struct lm_build_id_text lm_build_id_text(const struct lm_build_id *id)
{
	struct lm_build_id_text hex = { "none" };

	for (size_t i = 0; i < MIN(id->size, LM_BUILD_ID_LIMIT); i++)
		snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
	return hex;
}

static struct lm_build_id read_notes(const char *path)
{
	AUTOCLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char notes[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, notes, sizeof(notes));
	struct lm_cursor cursor = lm_cursor_over(notes, MAX(size, 0), false);

	while (lm_cursor_left(&cursor)) {
		uint64_t name_size = lm_cursor_u32(&cursor);
		uint64_t value_size = lm_cursor_u32(&cursor);
		uint32_t type = lm_cursor_u32(&cursor);
		const void *name = lm_cursor_bytes(&cursor, roundup(name_size, 4));
		const void *value = lm_cursor_bytes(&cursor, roundup(value_size, 4));

		if (name && value && !cursor.failed && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof("GNU") && memcmp(name, "GNU", sizeof("GNU")) == 0)
			return lm_build_id_from(value, value_size);
	}
	return (struct lm_build_id){};
}

struct lm_build_id lm_running_kernel_build_id(const struct lm_context *context)
{
	char path[PATH_MAX];

	if (lm_context_path(context, path, sizeof(path), "/sys/kernel/notes"))
		return (struct lm_build_id){};
	return read_notes(path);
}

struct lm_build_id lm_loaded_module_build_id(const struct lm_context *context, const char *name)
{
	char path[PATH_MAX];

	if (name[0] != '[' || lm_context_path(context, path, sizeof(path),
					      "/sys/module/%.*s/notes/.note.gnu.build-id",
					      (int)strcspn(name + 1, "]/"), name + 1))
		return (struct lm_build_id){};
	return read_notes(path);
}
