/* The subsets of a native event's qualifiers. */
#include "base/error.h"
#include "language.h"

#include <linesman/event.h>

#include <string.h>

uint64_t lm_stock_event_combinations(const struct lm_stock_event *event, size_t k)
{
	size_t n = event->qualifier_count;
	unsigned __int128 count = 1;

	if (k > n)
		return 0;
	k = MIN(k, n - k);
	for (size_t i = 1; i <= k && count < UINT64_MAX; i++)
		count = count * (n - k + i) / i;
	return MIN(count, UINT64_MAX);
}

/* Moves @chosen, k rising indices below n, to the next subset. Returns false after the last. */
static bool advance(size_t *chosen, size_t k, size_t n)
{
	size_t moving = k;

	while (moving && chosen[moving - 1] == n - k + moving - 1)
		moving--;
	if (!moving)
		return false;
	chosen[moving - 1]++;
	for (size_t i = moving; i < k; i++)
		chosen[i] = chosen[i - 1] + 1;
	return true;
}

int lm_stock_event_expand(const struct lm_stock_event *event, size_t k,
			  int (*visit)(void *user, const char *name, struct lm_error *err),
			  void *user, struct lm_error *err)
{
	size_t size = strlen(event->name) + 1;
	AUTOFREE size_t *chosen = NULL;
	AUTOFREE char *name = NULL;
	int ret;

	if (k > event->qualifier_count)
		return 0;
	for (size_t i = 0; i < event->qualifier_count; i++)
		size += 1 + strlen(event->qualifiers[i].name);
	chosen = calloc(k + 1, sizeof(*chosen));
	name = malloc(size);
	if (!chosen || !name)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; i < k; i++)
		chosen[i] = i;
	do {
		char *end = stpcpy(name, event->name);

		for (size_t i = 0; i < k; i++)
			end = stpcpy(stpcpy(end, ":"), event->qualifiers[chosen[i]].name);
		ret = visit(user, name, err);
	} while (!ret && advance(chosen, k, event->qualifier_count));
	return ret;
}
