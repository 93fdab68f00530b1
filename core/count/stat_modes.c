#include "count/stat_modes.h"

#include "language.h"

#include <ctype.h>

#define VERSION(major, minor) ((major)*1000UL + (minor))
#define OUR_VERSION VERSION(6, 1)
#define NO_EQUIVALENT (-1)

/* perf numbers its modes in this order, and each new one has moved those after it up. */
static const struct {
	int aggregation;
	unsigned long since;
} modes[] = {
	{ LM_AGGREGATE_CPU, 0 },	  { LM_AGGREGATE_GLOBAL, 0 },
	{ LM_AGGREGATE_SOCKET, 0 },	  { LM_AGGREGATE_DIE, VERSION(5, 3) },
	{ NO_EQUIVALENT, VERSION(6, 9) }, /* cluster */
	{ NO_EQUIVALENT, VERSION(6, 5) }, /* cache */
	{ LM_AGGREGATE_CORE, 0 },	  { LM_AGGREGATE_THREAD, 0 },
	{ LM_AGGREGATE_GLOBAL, 0 }, /* unset */
	{ LM_AGGREGATE_NODE, 0 },
};

static unsigned long version_of(const char *producer)
{
	unsigned long major;
	char *end;

	if (!producer || !isdigit((unsigned char)*producer))
		return OUR_VERSION;
	major = strtoul(producer, &end, 10);
	return VERSION(major, *end == '.' ? strtoul(end + 1, NULL, 10) : 0);
}

uint64_t lm_stat_mode_encode(enum lm_aggregation aggregation)
{
	uint64_t mode = 0;

	for (size_t i = 0; i < ARRAY_SIZE(modes) && modes[i].aggregation != (int)aggregation; i++)
		mode += modes[i].since <= OUR_VERSION;
	return mode;
}

bool lm_stat_mode_decode(const char *producer, uint64_t mode, enum lm_aggregation *aggregation)
{
	unsigned long version = version_of(producer);

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (modes[i].since > version || mode--)
			continue;
		if (modes[i].aggregation == NO_EQUIVALENT)
			return false;
		*aggregation = modes[i].aggregation;
		return true;
	}
	return false;
}

bool lm_stat_cpu_is_index(const char *producer)
{
	return version_of(producer) < VERSION(5, 17);
}
