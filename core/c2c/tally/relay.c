#include "c2c/tally/relay.h"

#include "base/thread.h"
#include "language.h"
#include "record/sorter.h"

/* Waking a thread can take 100 us in a guest, and what it is handed should take far longer. */
#define LEAST_LOAD (200 << 10)
#define SLACK_LIMIT (16 << 10)
/*
 * With so many bytes posted, the caller waits. Nothing of a round over all ring buffers is settled
 * before its end, so the two work at once only if such a round fits.
 */
#define POST_LIMIT (2 << 20)
#define BACKLOG_LIMIT (256 << 20)
#define BATCH_ITEMS 256

/* Items, and the time up to which they are all there. */
struct load {
	struct lm_sorter sorter;
	uint64_t settled;
};

/* Items go from load to load without a copy, and their memory comes back the same way. */
struct lm_relay {
	size_t item_size;
	struct load filling;
	bool full;
	bool tried;
	bool threaded;
	pthread_t thread;

	pthread_mutex_t lock; /* guards these four, and orders the items' contents */
	pthread_cond_t changed;
	struct load posted;
	size_t backlog; /* the bytes that were taken and are not settled */
	bool closing;
	int result;

	/* The rest is the thread's while there is one. */
	lm_relay_consumer *consume;
	void *user;
	const void *batch[BATCH_ITEMS];
	size_t count;
	struct load taken;
};

static int consume_batch(struct lm_relay *relay)
{
	size_t count = relay->count;

	relay->count = 0;
	return relay->consume(relay->user, relay->batch, count);
}

static int gather(void *user, const struct lm_held_record *held, struct lm_error *err)
{
	struct lm_relay *relay = user;

	(void)err;
	relay->batch[relay->count++] = held->bytes;
	return relay->count == BATCH_ITEMS ? consume_batch(relay) : 0;
}

struct lm_relay *lm_relay_new(size_t item_size, lm_relay_consumer *consume, void *user)
{
	struct lm_relay *relay = malloc(sizeof(*relay));

	if (relay)
		*relay = (struct lm_relay){ .item_size = item_size,
					    .filling.settled = 1,
					    .lock = PTHREAD_MUTEX_INITIALIZER,
					    .changed = PTHREAD_COND_INITIALIZER,
					    .consume = consume,
					    .user = user,
					    .taken.sorter = { .release = gather, .user = relay } };
	return relay;
}

static int move_load(struct load *to, struct load *from)
{
	to->settled = from->settled;
	return lm_sorter_absorb(&to->sorter, &from->sorter);
}

static bool has_work(const struct lm_relay *relay)
{
	return !relay->result && relay->posted.settled != relay->taken.settled;
}

/* Called with the lock held, which it drops meanwhile. */
static void consume_posted(struct lm_relay *relay)
{
	int result = move_load(&relay->taken, &relay->posted);

	pthread_mutex_unlock(&relay->lock);
	pthread_cond_signal(&relay->changed);
	result = result ?:
		 lm_sorter_flush(&relay->taken.sorter, relay->taken.settled, NULL) ?:
		 consume_batch(relay);
	pthread_mutex_lock(&relay->lock);
	relay->result = relay->result ?: result;
	relay->backlog = relay->taken.sorter.memory;
	if (result)
		pthread_cond_signal(&relay->changed);
	lm_sorter_give_spares(&relay->taken.sorter, &relay->posted.sorter);
}

static void *consume_loads(void *argument)
{
	struct lm_relay *relay = argument;

	pthread_mutex_lock(&relay->lock);
	while (!relay->closing) {
		if (has_work(relay))
			consume_posted(relay);
		else
			pthread_cond_wait(&relay->changed, &relay->lock);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

static void stop_thread(struct lm_relay *relay)
{
	if (!relay->threaded)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->closing = true;
	pthread_cond_signal(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	pthread_join(relay->thread, NULL);
	relay->threaded = false;
}

static int post(struct lm_relay *relay)
{
	bool wakes;
	int result;

	pthread_mutex_lock(&relay->lock);
	while (relay->threaded && has_work(relay) && relay->posted.sorter.memory >= POST_LIMIT)
		pthread_cond_wait(&relay->changed, &relay->lock);
	relay->result = relay->result ?: move_load(&relay->posted, &relay->filling);
	lm_sorter_give_spares(&relay->posted.sorter, &relay->filling.sorter);
	wakes = has_work(relay);
	if (wakes && !relay->threaded)
		consume_posted(relay);
	relay->full = relay->backlog + relay->posted.sorter.memory > BACKLOG_LIMIT;
	result = relay->result;
	pthread_mutex_unlock(&relay->lock);
	if (wakes)
		pthread_cond_signal(&relay->changed);
	return result;
}

void *lm_relay_place(struct lm_relay *relay, uint64_t time)
{
	struct load *load = &relay->filling;
	uint64_t turn = time == UINT64_MAX ? load->settled : MAX(time, load->settled);
	struct lm_held_record *held = lm_sorter_place(&load->sorter, turn, relay->item_size);

	return held ? held->bytes : NULL;
}

int lm_relay_settle(struct lm_relay *relay, uint64_t time)
{
	struct load *load = &relay->filling;

	if (lm_time_is_known(time))
		load->settled = MAX(load->settled, time);
	if (load->sorter.memory < LEAST_LOAD || lm_sorter_slack(&load->sorter) > SLACK_LIMIT)
		return 0;
	if (!relay->tried)
		relay->threaded = lm_thread_start(&relay->thread, consume_loads, relay);
	relay->tried = true;
	return post(relay);
}

bool lm_relay_is_full(const struct lm_relay *relay)
{
	return relay->full;
}

static void drop_items(struct lm_relay *relay)
{
	lm_sorter_clear(&relay->filling.sorter);
	lm_sorter_clear(&relay->posted.sorter);
	lm_sorter_clear(&relay->taken.sorter);
}

int lm_relay_finish(struct lm_relay *relay)
{
	int result;

	stop_thread(relay);
	relay->filling.settled = UINT64_MAX;
	result = post(relay);
	drop_items(relay);
	return result;
}

void lm_relay_free(struct lm_relay *relay)
{
	if (!relay)
		return;
	stop_thread(relay);
	drop_items(relay);
	free(relay);
}
