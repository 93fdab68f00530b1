#include "c2c/tally/relay.h"

#include "c2c/tally/ticket.h"
#include "language.h"
#include "support/generator.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define LANES 5

/* Each item is the number of its turn, and the lanes take turns. */
struct consumer {
	size_t seen[LANES];
	size_t count;
	size_t closed_at; /* the count then, plus one */
	size_t limit; /* 0 for none */
	useconds_t first_delay;
};

struct consumers {
	struct consumer of[LM_RELAY_TRACKS];
};

static int consume(void *user, uint32_t lane, const struct lm_lane_item *items, size_t count)
{
	struct consumer *consumer = user;

	if (!consumer->count)
		usleep(consumer->first_delay);
	for (size_t i = 0; i < count; i++) {
		const size_t *turn = items[i].item;

		if (*turn != consumer->seen[lane]++ * LANES + lane ||
		    ++consumer->count == consumer->limit)
			return -ENOMEM;
	}
	return 0;
}

static int close_track(void *user)
{
	struct consumer *consumer = user;

	consumer->closed_at += consumer->count + 1;
	return 0;
}

static struct lm_relay *relay_to(struct consumers *consumers, size_t item_size)
{
	struct lm_relay_crew crew = { .consume = consume, .close = close_track };

	for (size_t track = 0; track < LM_RELAY_TRACKS; track++)
		crew.users[track] = &consumers->of[track];
	return lm_relay_new(item_size, &crew);
}

static bool place(struct lm_relay *relay, uint64_t time, size_t turn)
{
	size_t *item = lm_relay_place(relay, turn % LANES, time);

	if (item)
		*item = turn;
	return item;
}

/* Returns how many items were consumed before their tracks were closed, or a negative errno. */
static long finish(struct lm_relay *relay, const struct consumers *consumers)
{
	long result = lm_relay_finish(relay);

	lm_relay_free(relay);
	for (size_t track = 0; result >= 0 && track < LM_RELAY_TRACKS; track++)
		result += (long)consumers->of[track].closed_at - 1;
	return result;
}

/* As ring buffers are drained: in each round, one after another over the same span of time. */
static long relay_rounds(size_t rounds, size_t span, struct consumers consumers)
{
	struct lm_relay *relay = relay_to(&consumers, sizeof(size_t));
	const size_t buffers = 4;

	for (size_t start = 0; start < rounds * span; start += span) {
		for (size_t buffer = 0; buffer < buffers; buffer++)
			for (size_t turn = start + buffer; turn < start + span; turn += buffers)
				place(relay, 1 + turn, turn);
		lm_relay_settle(relay, start + span);
	}
	return finish(relay, &consumers);
}

Test(c2c_relay, delivers_the_items_of_each_lane_in_order_of_time)
{
	static const size_t spans[] = { 4, 1000, 200000 };

	for (size_t i = 0; i < sizeof(spans) / sizeof(*spans); i++)
		cr_expect_eq(relay_rounds(400000 / spans[i], spans[i], (struct consumers){ 0 }),
			     400000);
	cr_expect_eq(relay_rounds(0, 0, (struct consumers){ 0 }), 0);
}

Test(c2c_relay, finishes_however_far_a_track_is_behind, .timeout = 120)
{
	for (size_t rounds = 10; rounds <= 100; rounds += 3) {
		struct consumers consumers = { 0 };

		consumers.of[rounds % LM_RELAY_TRACKS].first_delay = 10000;
		cr_assert_eq(relay_rounds(rounds, 1000, consumers), (long)rounds * 1000);
	}
}

Test(c2c_relay, needs_no_second_cpu)
{
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	cr_assert_eq(sched_setaffinity(0, sizeof(here), &here), 0);
	cr_assert_eq(relay_rounds(400, 1000, (struct consumers){ 0 }), 400000);
}

Test(c2c_relay, equal_late_and_unknown_times_keep_their_order)
{
	static const uint64_t times[] = { 50, 7, 0, UINT64_MAX };
	struct consumers consumers = { 0 };
	struct lm_relay *relay = relay_to(&consumers, sizeof(size_t));
	const long count = 100000;

	lm_relay_settle(relay, 50);
	for (long turn = 0; turn < count; turn++)
		place(relay, times[turn % (sizeof(times) / sizeof(*times))], turn);
	cr_assert_eq(finish(relay, &consumers), count);
}

Test(c2c_relay, is_full_only_while_much_is_unsettled)
{
	struct consumers consumers = { 0 };
	struct lm_relay *relay = relay_to(&consumers, 1024);
	long turn = 0;

	for (; !lm_relay_is_full(relay) && turn < 150 << 10; turn++)
		place(relay, 2 + turn, turn);
	cr_assert(lm_relay_is_full(relay) && turn > 100 << 10);
	for (; lm_relay_is_full(relay) && turn < 300 << 10; turn++) {
		place(relay, 2 + turn, turn);
		lm_relay_settle(relay, 2 + turn);
	}
	cr_assert_not(lm_relay_is_full(relay));
	cr_assert_eq(finish(relay, &consumers), turn);
}

Test(c2c_relay, a_failure_of_the_consumer_reaches_the_producer)
{
	struct consumers consumers = { .of[1].limit = 5000 };
	struct lm_relay *relay = relay_to(&consumers, sizeof(size_t));
	size_t turn = 0;

	for (; turn < 4000000 && place(relay, 1 + turn, turn); turn++)
		lm_relay_settle(relay, 1 + turn);
	cr_expect_lt(turn, 4000000);
	cr_assert(finish(relay, &consumers) == -ENOMEM && consumers.of[1].count == 5000);
}

Test(c2c_relay, can_be_dropped_with_items_on_their_way)
{
	struct consumers consumers = { 0 };
	struct lm_relay *relay = relay_to(&consumers, sizeof(size_t));

	for (size_t turn = 0; turn < 100000; turn++)
		place(relay, 1 + turn, turn);
	lm_relay_free(relay);
	cr_assert(!consumers.of[0].count && !consumers.of[0].closed_at);
}

/* Keys of every magnitude put most tickets into one bin, again and again. */
Test(c2c_tickets, are_sorted_stably_however_their_keys_are_spread)
{
	static const size_t counts[] = { 0, 1, 2, 13, 100, 50000 };
	struct lm_ticket *tickets = calloc(2 * 50000, sizeof(*tickets));
	uint64_t state = 1;
	size_t wrong = 0;

	for (size_t n = 0; n < sizeof(counts) / sizeof(*counts); n++) {
		const size_t count = counts[n];
		uint64_t places = 0;

		for (uint32_t i = 0; i < count; i++)
			tickets[i] =
				(struct lm_ticket){ random_below(&state, 256)
							    << random_below(&state, 57),
						    UINT32_MAX >> random_below(&state, 32), i };
		lm_tickets_sort(tickets, tickets + count, count, LM_BY_TIME);
		lm_tickets_sort(tickets, tickets + count, count, LM_BY_LANE);
		for (size_t i = 1; i < count; i++) {
			const struct lm_ticket *one = &tickets[i - 1], *next = &tickets[i];

			wrong += (COMPARE(one->lane, next->lane) ?: COMPARE(one->time, next->time) ?: COMPARE(one->place, next->place)) >= 0;
		}
		for (size_t i = 0; i < count; i++)
			places += tickets[i].place - i;
		wrong += places != 0;
	}
	free(tickets);
	cr_assert_eq(wrong, 0);
}
