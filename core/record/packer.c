#include "record/packer.h"

#include "base/array.h"
#include "language.h"

#include <linesman/record.h>

void lm_packer_release(struct lm_packer *packer)
{
	if (!packer->fixed)
		free(packer->data);
	*packer = (struct lm_packer){ 0 };
}

bool lm_packer_grow(struct lm_packer *packer, uint64_t size)
{
	if (packer->fixed || size > SIZE_MAX - packer->size ||
	    lm_array_reserve(&packer->data, &packer->capacity, packer->size + size, 1))
		packer->failed = true;
	return !packer->failed;
}

void lm_pack_counted_string(struct lm_packer *packer, const char *text)
{
	size_t length = strlen(text);
	/* perf assumes this padding when it works out whether CPU ids follow the sibling lists. */
	size_t padded = roundup(length + 1, 64);

	lm_pack_u32(packer, padded);
	lm_pack_bytes(packer, text, length);
	lm_pack_bytes(packer, NULL, padded - length);
}

size_t lm_pack_record_begin(struct lm_packer *packer, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };
	size_t start = packer->size;

	lm_pack_bytes(packer, &header, sizeof(header));
	return start;
}

bool lm_pack_record_end(struct lm_packer *packer, size_t start)
{
	uint16_t size;

	lm_pack_align(packer, start);
	if (packer->size - start > LM_RECORD_SIZE_LIMIT) {
		packer->size = start;
		return false;
	}
	size = packer->size - start;
	lm_pack_at(packer, start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	return true;
}
