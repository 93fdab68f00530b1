#include "c2c/tally/relay.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdint.h>

struct consumer {
	size_t next;
	size_t limit;
};

static int consume(void *user, void *items, size_t count)
{
	struct consumer *consumer = user;

	for (size_t i = 0; i < count; i++) {
		if (((size_t *)items)[i] != consumer->next || consumer->next == consumer->limit)
			return -ENOMEM;
		consumer->next++;
	}
	return 0;
}

static int relay_numbers(size_t count, struct consumer *consumer)
{
	struct lm_relay *relay = lm_relay_new(sizeof(size_t), consume, consumer);
	size_t *item;
	int result;

	for (size_t i = 0; i < count && (item = lm_relay_next(relay)); i++)
		*item = i;
	result = lm_relay_finish(relay);
	lm_relay_free(relay);
	return result;
}

Test(c2c_relay, delivers_every_item_in_order)
{
	struct consumer consumer = { .limit = SIZE_MAX };

	cr_assert(relay_numbers(100001, &consumer) == 0 && consumer.next == 100001);
}

Test(c2c_relay, a_failure_of_the_consumer_reaches_the_producer)
{
	struct consumer consumer = { .limit = 5000 };

	cr_assert(relay_numbers(100001, &consumer) == -ENOMEM && consumer.next == 5000);
}
