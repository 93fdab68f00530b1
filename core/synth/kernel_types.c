#include "synth/kernel_types.h"

#include "base/cursor.h"
#include "language.h"

#include <fcntl.h>
#include <linux/btf.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Kinds that older headers lack. */
enum {
	KIND_DECLARATION_TAG = 17,
	KIND_TYPE_TAG,
	KIND_ENUM64,
	KIND_COUNT
};

/* The bytes that follow a type: once, and for each of its parts. */
static const struct {
	uint8_t once, each;
} tails[KIND_COUNT] = {
	[BTF_KIND_INT] = { .once = 4 },		[BTF_KIND_ARRAY] = { .once = 12 },
	[BTF_KIND_STRUCT] = { .each = 12 },	[BTF_KIND_UNION] = { .each = 12 },
	[BTF_KIND_ENUM] = { .each = 8 },	[BTF_KIND_FUNC_PROTO] = { .each = 8 },
	[BTF_KIND_VAR] = { .once = 4 },		[BTF_KIND_DATASEC] = { .each = 12 },
	[KIND_DECLARATION_TAG] = { .once = 4 }, [KIND_ENUM64] = { .each = 12 },
};

/* The kernel has checked that names and ids are in range, or it would load no program. */
struct lm_kernel_types {
	const char *file;
	size_t size;
	const char *names;
	uint32_t *offsets; /* of the type with id 1, and so on */
	size_t count;
};

DEFINE_AUTO(lm_kernel_types);

static bool index_types(struct lm_kernel_types *types)
{
	const struct btf_header *header = (const void *)types->file;
	struct lm_cursor cursor;

	if (types->size < sizeof(*header) || header->magic != BTF_MAGIC ||
	    (uint64_t)header->hdr_len + header->type_off + header->type_len > types->size ||
	    (uint64_t)header->hdr_len + header->str_off + header->str_len > types->size)
		return false;
	types->offsets = reallocarray(NULL, header->type_len / sizeof(struct btf_type) + 1,
				      sizeof(*types->offsets));
	if (!types->offsets)
		return false;
	types->names = types->file + header->hdr_len + header->str_off;
	cursor = lm_cursor_over(types->file + header->hdr_len + header->type_off, header->type_len,
				false);
	while (lm_cursor_left(&cursor)) {
		const struct btf_type *type = lm_cursor_bytes(&cursor, sizeof(*type));
		unsigned int kind = type ? BTF_INFO_KIND(type->info) : KIND_COUNT;

		if (kind >= KIND_COUNT)
			return false;
		types->offsets[types->count++] = (const char *)type - types->file;
		lm_cursor_bytes(&cursor,
				tails[kind].once + tails[kind].each * BTF_INFO_VLEN(type->info));
	}
	return !cursor.failed;
}

struct lm_kernel_types *lm_kernel_types_open(void)
{
	AUTO(lm_kernel_types) *types = calloc(1, sizeof(*types));
	AUTOCLOSE int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	struct stat status;
	void *file;

	if (!types || fd < 0 || fstat(fd, &status))
		return NULL;
	file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		return NULL;
	types->file = file;
	types->size = status.st_size;
	return index_types(types) ? TAKE(types) : NULL;
}

void lm_kernel_types_free(struct lm_kernel_types *types)
{
	if (!types)
		return;
	if (types->file)
		munmap((void *)types->file, types->size);
	free(types->offsets);
	free(types);
}

static const struct btf_type *type_of(const struct lm_kernel_types *types, uint32_t id)
{
	static const struct btf_type none;

	return id && id <= types->count ? (const void *)(types->file + types->offsets[id - 1])
					: &none;
}

uint32_t lm_kernel_function(const struct lm_kernel_types *types, const char *name)
{
	for (uint32_t id = 1; id <= types->count; id++) {
		const struct btf_type *type = type_of(types, id);

		if (BTF_INFO_KIND(type->info) == BTF_KIND_FUNC &&
		    strcmp(types->names + type->name_off, name) == 0)
			return id;
	}
	return 0;
}

uint32_t lm_kernel_parameter(const struct lm_kernel_types *types, uint32_t function,
			     unsigned int index)
{
	const struct btf_type *prototype = type_of(types, type_of(types, function)->type);
	const struct btf_param *parameters = (const void *)(prototype + 1);

	return index < BTF_INFO_VLEN(prototype->info) ? parameters[index].type : 0;
}

/* What is under qualifiers and other names. */
static const struct btf_type *peel(const struct lm_kernel_types *types, uint32_t id)
{
	for (;;) {
		const struct btf_type *type = type_of(types, id);
		unsigned int kind = BTF_INFO_KIND(type->info);

		if (kind != BTF_KIND_TYPEDEF && kind != BTF_KIND_VOLATILE &&
		    kind != BTF_KIND_CONST && kind != KIND_TYPE_TAG)
			return type;
		id = type->type;
	}
}

static bool is_pointer(const struct btf_type *type)
{
	return BTF_INFO_KIND(type->info) == BTF_KIND_PTR;
}

/* The struct or union that a type is or points at, or NULL. */
static const struct btf_type *composite_of(const struct lm_kernel_types *types, uint32_t id)
{
	const struct btf_type *type = peel(types, id);
	unsigned int kind;

	if (is_pointer(type))
		type = peel(types, type->type);
	kind = BTF_INFO_KIND(type->info);
	return kind == BTF_KIND_STRUCT || kind == BTF_KIND_UNION ? type : NULL;
}

struct lm_kernel_member lm_kernel_member(const struct lm_kernel_types *types, uint32_t type,
					 const char *name)
{
	const struct btf_type *composite = composite_of(types, type);

	for (size_t i = 0; composite && i < BTF_INFO_VLEN(composite->info); i++) {
		const struct btf_member *member = (const struct btf_member *)(composite + 1) + i;
		struct lm_kernel_member found = { 0 };

		if (!member->name_off)
			found = lm_kernel_member(types, member->type, name);
		else if (strcmp(types->names + member->name_off, name) == 0)
			found = (struct lm_kernel_member){ member->type, 0,
							   is_pointer(peel(types, member->type)) };
		found.offset += BTF_MEMBER_BIT_OFFSET(member->offset) / 8;
		if (found.type)
			return found;
	}
	return (struct lm_kernel_member){ 0 };
}
