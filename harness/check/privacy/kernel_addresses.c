#include "check/privacy/kernel_addresses.h"

#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define PAGE_OFFSET_MASK UINT64_C(0xfff)
/* Pages this close keep their distance, as those of the kernel's image must for its symbols. */
#define NEIGHBOURHOOD (UINT64_C(64) << 20)
/* Stand-ins are in the kernel's half, at addresses that no CPU can have. */
#define FIRST_STAND_IN (UINT64_C(1) << 63)
#define STAND_IN_GAP (UINT64_C(1) << 32)
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define HIDDEN "<kernel address>"
/* A panic ends with the very distance by which KASLR moved the kernel. */
#define OFFSET_LABEL "Kernel Offset: "

#ifdef __powerpc64__
#define LOWEST_ADDRESS UINT64_C(0xc000000000000000)
#define HIGHEST_ADDRESS UINT64_C(0xc00fffffffffffff)
#else
/* Five-level paging starts at 0xff11. The top has only fixed pages, error numbers and markers. */
#define LOWEST_ADDRESS UINT64_C(0xff00000000000000)
#define HIGHEST_ADDRESS UINT64_C(0xfffffffffeffffff)
#endif

struct page_stand_in {
	uint64_t page;
	uint64_t stand_in;
};

static bool is_kernel_address(uint64_t value)
{
	/* Nothing is mapped where a 32-bit -1 follows a positive number. */
	return value >= LOWEST_ADDRESS && value <= HIGHEST_ADDRESS &&
	       value >> 31 != UINT64_C(0xffffffff) << 1;
}

static int compare_pages(const void *a, const void *b)
{
	return COMPARE(((const struct page_stand_in *)a)->page,
		       ((const struct page_stand_in *)b)->page);
}

void stand_ins_settle(struct stand_ins *stand_ins)
{
	struct page_stand_in last = { .stand_in = FIRST_STAND_IN };

	stand_ins->settled = true;
	if (stand_ins->count)
		qsort(stand_ins->pages, stand_ins->count, sizeof(*stand_ins->pages), compare_pages);
	for (size_t i = 0; i < stand_ins->count; i++) {
		uint64_t distance = stand_ins->pages[i].page - last.page;

		stand_ins->pages[i].stand_in =
			last.stand_in + (distance <= NEIGHBOURHOOD ? distance : STAND_IN_GAP);
		last = stand_ins->pages[i];
	}
}

void stand_ins_release(struct stand_ins *stand_ins)
{
	free(stand_ins->pages);
}

uint64_t stand_in_for(struct stand_ins *stand_ins, uint64_t value)
{
	const struct page_stand_in key = { .page = value & ~PAGE_OFFSET_MASK }, *found = NULL;

	if (!is_kernel_address(value))
		return value;
	if (stand_ins->settled && stand_ins->count)
		found = bsearch(&key, stand_ins->pages, stand_ins->count, sizeof(key),
				compare_pages);
	else if (!stand_ins->count || stand_ins->pages[stand_ins->count - 1].page != key.page)
		*APPEND(stand_ins->pages, stand_ins->count) = key;
	return (found ? found->stand_in : FIRST_STAND_IN) | (value & PAGE_OFFSET_MASK);
}

double blur_figure(double figure)
{
	char text[32];

	if (figure < (double)LOWEST_ADDRESS ||
	    (figure > (double)HIGHEST_ADDRESS && figure <= 0x1p64))
		return figure;
	snprintf(text, sizeof(text), "%.4g", figure);
	return strtod(text, NULL);
}

/* Each writes what takes the place of the start of @text, and returns how long that is; or 0. */

static size_t put_for_integer(FILE *out, struct stand_ins *stand_ins, const char *text)
{
	const char *digits = text + (strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
	size_t count = strspn(digits, HEX_DIGITS);
	bool decimal = count == strlen("18446744073709551615") && digits == text;
	uint64_t value;
	char *end;

	if (!decimal && count != 16)
		return 0;
	value = strtoull(digits, &end, decimal ? 10 : 16);
	if (end != digits + count || !is_kernel_address(value))
		return 0;
	if (!stand_ins)
		fputs(HIDDEN, out);
	else if (decimal)
		fprintf(out, "%" PRIu64, stand_in_for(stand_ins, value));
	else
		fprintf(out, "%.*s%" PRIx64, (int)(digits - text), text,
			stand_in_for(stand_ins, value));
	return end - text;
}

static size_t put_for_real(FILE *out, const char *text)
{
	double figure;
	char *end;

	if (!isdigit((unsigned char)text[0]) || text[1] != '.')
		return 0;
	figure = strtod(text, &end);
	if (blur_figure(figure) == figure)
		return 0;
	fprintf(out, "%.4g", figure);
	return end - text;
}

static size_t put_for_offset(FILE *out, const char *text)
{
	size_t label = strlen(OFFSET_LABEL "0x");

	if (strncmp(text, OFFSET_LABEL "0x", label) != 0)
		return 0;
	fputs(OFFSET_LABEL HIDDEN, out);
	return label + strspn(text + label, HEX_DIGITS);
}

void put_without_kernel_addresses(FILE *out, struct stand_ins *stand_ins, const char *text,
				  size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length = put_for_integer(out, stand_ins, text + at) ?:
				put_for_real(out, text + at) ?: put_for_offset(out, text + at);

		if (!length) {
			length = strspn(text + at, HEX_DIGITS) ?: 1;
			fwrite(text + at, 1, length, out);
		}
		at += length;
	}
}
