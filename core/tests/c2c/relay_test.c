#include "c2c/tally/relay.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sched.h>
#include <unistd.h>

/* Each item is the number of its turn. */
struct consumer {
	size_t next;
	size_t limit;
	useconds_t first_delay;
};

static int consume(void *user, const void *const *items, size_t count)
{
	struct consumer *consumer = user;

	if (!consumer->next)
		usleep(consumer->first_delay);
	for (size_t i = 0; i < count; i++) {
		const size_t *turn = items[i];

		if (*turn != consumer->next || consumer->next == consumer->limit)
			return -ENOMEM;
		consumer->next++;
	}
	return 0;
}

static void place(struct lm_relay *relay, uint64_t time, size_t turn)
{
	size_t *item = lm_relay_place(relay, time);

	if (!item)
		cr_assert_fail("out of memory");
	*item = turn;
}

/* As ring buffers are drained: in each round, one after another over the same span of time. */
static int relay_rounds(size_t rounds, size_t span, struct consumer *consumer)
{
	struct lm_relay *relay = lm_relay_new(sizeof(size_t), consume, consumer);
	const size_t buffers = 4;
	int result;

	for (size_t start = 0; start < rounds * span; start += span) {
		for (size_t buffer = 0; buffer < buffers; buffer++)
			for (size_t turn = start + buffer; turn < start + span; turn += buffers)
				place(relay, 1 + turn, turn);
		if (lm_relay_settle(relay, start + span))
			break;
	}
	result = lm_relay_finish(relay);
	lm_relay_free(relay);
	return result;
}

Test(c2c_relay, delivers_every_item_in_order_of_time)
{
	static const size_t spans[] = { 4, 1000, 200000 };

	for (size_t i = 0; i < sizeof(spans) / sizeof(*spans); i++) {
		struct consumer consumer = { .limit = SIZE_MAX };

		cr_expect_eq(relay_rounds(400000 / spans[i], spans[i], &consumer), 0);
		cr_expect_eq(consumer.next, 400000);
	}
}

Test(c2c_relay, finishes_however_far_the_consumer_is_behind, .timeout = 120)
{
	for (size_t rounds = 10; rounds <= 100; rounds += 3) {
		struct consumer consumer = { .limit = SIZE_MAX, .first_delay = 10000 };

		cr_assert(relay_rounds(rounds, 1000, &consumer) == 0 &&
			  consumer.next == rounds * 1000);
	}
}

Test(c2c_relay, needs_no_second_cpu)
{
	struct consumer consumer = { .limit = SIZE_MAX };
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	cr_assert_eq(sched_setaffinity(0, sizeof(here), &here), 0);
	cr_assert(relay_rounds(400, 1000, &consumer) == 0 && consumer.next == 400000);
}

Test(c2c_relay, equal_late_and_unknown_times_keep_their_order)
{
	static const uint64_t times[] = { 50, 50, 7, 0, UINT64_MAX };
	struct consumer consumer = { .limit = SIZE_MAX };
	struct lm_relay *relay = lm_relay_new(sizeof(size_t), consume, &consumer);
	const size_t count = 100000;

	cr_assert_eq(lm_relay_settle(relay, 50), 0);
	for (size_t turn = 0; turn < count; turn++) {
		place(relay, times[turn % (sizeof(times) / sizeof(*times))], turn);
		if (lm_relay_settle(relay, 50))
			break;
	}
	cr_assert(lm_relay_finish(relay) == 0 && consumer.next == count);
	lm_relay_free(relay);
}

Test(c2c_relay, is_full_only_while_much_is_unsettled)
{
	struct consumer consumer = { .limit = SIZE_MAX };
	struct lm_relay *relay = lm_relay_new(1024, consume, &consumer);
	size_t turn = 0;

	for (; !lm_relay_is_full(relay) && turn < 300 << 10; turn++) {
		place(relay, 2 + turn, turn);
		lm_relay_settle(relay, 0);
	}
	cr_assert(lm_relay_is_full(relay) && turn > 200 << 10);
	for (; lm_relay_is_full(relay) && turn < 400 << 10; turn++) {
		place(relay, 2 + turn, turn);
		lm_relay_settle(relay, 2 + turn);
	}
	cr_assert_not(lm_relay_is_full(relay));
	cr_assert(lm_relay_finish(relay) == 0 && consumer.next == turn);
	lm_relay_free(relay);
}

Test(c2c_relay, a_failure_of_the_consumer_reaches_the_producer)
{
	struct consumer consumer = { .limit = 5000 };

	cr_assert(relay_rounds(400, 1000, &consumer) == -ENOMEM && consumer.next == 5000);
}
