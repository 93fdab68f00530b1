#include "c2c/tally/relay.h"

#include "helper_thread.h"
#include "language.h"

/* In parcels. Each delivery fetches the counts of its track's lanes anew, so it should be large. */
#define LEAST_LOAD 16
/* In a guest, waking a thread costs the caller as much as filling a parcel or two. */
#define WAKING_LOAD (LM_RELAY_TRACKS * LEAST_LOAD)
/*
 * With so many parcels posted, the caller stops filling more. Nothing of a round over all ring
 * buffers is settled before its end, so the two work at once only if such a round fits.
 */
#define POST_LIMIT 48
/* A delivery waits for one new item for so many that the last passed over, to keep time linear. */
#define PASSED_OVER_FOR_EACH 8
#define BACKLOG_LIMIT (128 << 20)

struct track {
	struct lm_parcel *posted, **posted_end;
	size_t posted_count;
	size_t wanted_count; /* for the next delivery */
	uint64_t settled; /* up to this time, all items have been posted */
	bool taken; /* by a thread that delivers, and has the depot to itself; or closed */
	struct lm_depot depot;
};

/* Items stay in their parcel, which goes to a depot and comes back empty. */
struct lm_relay {
	size_t item_size;
	struct lm_parcel *filling[LM_RELAY_TRACKS];
	uint64_t settled;
	bool full;
	bool tried;
	bool threaded;
	pthread_t thread;
	int (*close)(void *user);

	/* Guards the rest, and the parcels' contents. */
	alignas(CACHE_LINE) pthread_mutex_t lock;
	pthread_cond_t changed;
	struct lm_parcel *spares;
	size_t unsettled_count; /* the parcels that are posted or stored */
	bool ending;
	int result;
	struct track tracks[LM_RELAY_TRACKS];
};

struct lm_relay *lm_relay_new(size_t item_size, const struct lm_relay_crew *crew)
{
	struct lm_relay *relay = aligned_alloc(alignof(struct lm_relay), sizeof(*relay));

	if (!relay)
		return NULL;
	*relay = (struct lm_relay){ .item_size = item_size,
				    .close = crew->close,
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .changed = PTHREAD_COND_INITIALIZER };
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++)
		relay->tracks[i] = (struct track){
			.posted_end = &relay->tracks[i].posted,
			.wanted_count = LEAST_LOAD,
			.depot = { .item_size = item_size,
				   .consume = crew->consume,
				   .user = crew->users[i] },
		};
	return relay;
}

static size_t parcel_size(const struct lm_relay *relay)
{
	return sizeof(struct lm_parcel) + LM_PARCEL_ITEMS * relay->item_size;
}

static size_t count_posted(const struct lm_relay *relay)
{
	size_t count = 0;

	for (size_t i = 0; i < LM_RELAY_TRACKS; i++)
		count += relay->tracks[i].posted_count;
	return count;
}

static bool has_taken_track(const struct lm_relay *relay)
{
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++) {
		if (relay->tracks[i].taken)
			return true;
	}
	return false;
}

/* Of the tracks that are due a delivery, the one with most posted; or NULL. */
static struct track *next_work(struct lm_relay *relay)
{
	struct track *next = NULL;

	for (size_t i = 0; !relay->result && i < LM_RELAY_TRACKS; i++) {
		struct track *track = &relay->tracks[i];

		if (!track->taken &&
		    (track->posted_count >= track->wanted_count || track->settled == UINT64_MAX) &&
		    (!next || track->posted_count > next->posted_count))
			next = track;
	}
	return next;
}

static void take_spares(struct lm_relay *relay, struct lm_depot *depot)
{
	while (depot->spares) {
		struct lm_parcel *parcel = depot->spares;

		depot->spares = parcel->next;
		parcel->next = relay->spares;
		relay->spares = parcel;
		relay->unsettled_count--;
	}
}

/* Called with the lock held, which it drops meanwhile. */
static void deliver(struct lm_relay *relay, struct track *track)
{
	struct lm_parcel *parcels = TAKE(track->posted);
	struct lm_depot *depot = &track->depot;
	const uint64_t time = track->settled;
	const bool last = time == UINT64_MAX;
	int result;

	track->posted_end = &track->posted;
	track->posted_count = 0;
	track->taken = true;
	pthread_mutex_unlock(&relay->lock);
	pthread_cond_signal(&relay->changed);
	result = lm_depot_store(depot, parcels) ?: lm_depot_deliver(depot, time);
	if (last) {
		lm_depot_release(depot);
		result = result ?: relay->close(depot->user);
	}
	pthread_mutex_lock(&relay->lock);
	take_spares(relay, depot);
	track->taken = last;
	track->wanted_count =
		MAX(depot->passed_over / (PASSED_OVER_FOR_EACH * LM_PARCEL_ITEMS), LEAST_LOAD);
	relay->result = relay->result ?: result;
}

static void *help(void *argument)
{
	struct lm_relay *relay = argument;

	pthread_mutex_lock(&relay->lock);
	for (struct track *track; (track = next_work(relay)) || !relay->ending;) {
		if (!track) {
			pthread_cond_wait(&relay->changed, &relay->lock);
			continue;
		}
		deliver(relay, track);
		pthread_cond_signal(&relay->changed);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

/* Called with the lock held. */
static void post(struct lm_relay *relay, size_t index)
{
	struct lm_parcel *parcel = TAKE(relay->filling[index]);
	struct track *track = &relay->tracks[index];

	track->settled = relay->settled;
	if (!parcel)
		return;
	*track->posted_end = parcel;
	track->posted_end = &parcel->next;
	track->posted_count++;
	relay->unsettled_count++;
}

/* Called with the lock held. Returns when the caller may fill another parcel. */
static void keep_up(struct lm_relay *relay)
{
	if (!relay->tried && next_work(relay)) {
		relay->tried = true;
		relay->threaded = start_helper_thread(&relay->thread, help, relay);
	}
	while (!relay->threaded || count_posted(relay) >= POST_LIMIT) {
		struct track *track = next_work(relay);

		if (track)
			deliver(relay, track);
		else if (has_taken_track(relay))
			pthread_cond_wait(&relay->changed, &relay->lock);
		else
			return;
	}
}

/* Posts the parcel that a track was filling, if any, and begins another. NULL without memory. */
__attribute__((noinline)) static struct lm_parcel *change_parcel(struct lm_relay *relay,
								 size_t index)
{
	struct lm_parcel *parcel;
	bool wakes, failed;

	pthread_mutex_lock(&relay->lock);
	post(relay, index);
	keep_up(relay);
	wakes = count_posted(relay) >= WAKING_LOAD && next_work(relay);
	failed = relay->result;
	parcel = failed ? NULL : relay->spares;
	if (parcel)
		relay->spares = parcel->next;
	relay->full = relay->unsettled_count * parcel_size(relay) > BACKLOG_LIMIT;
	pthread_mutex_unlock(&relay->lock);
	if (wakes)
		pthread_cond_signal(&relay->changed);
	if (!parcel && !failed)
		parcel = aligned_alloc(CACHE_LINE, parcel_size(relay));
	if (parcel) {
		parcel->next = NULL;
		parcel->count = parcel->from = 0;
	}
	return relay->filling[index] = parcel;
}

/* The other CPU read the parcel last. Only PREFETCHW takes a line from it in one step. */
#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
void *
lm_relay_place(struct lm_relay *relay, uint32_t lane, uint64_t time)
{
	struct lm_parcel *parcel = relay->filling[lane % LM_RELAY_TRACKS];
	size_t index;
	char *item;

	if ((!parcel || parcel->count == LM_PARCEL_ITEMS) &&
	    !(parcel = change_parcel(relay, lane % LM_RELAY_TRACKS)))
		return NULL;
	index = parcel->count++;
	item = parcel->items + index * relay->item_size;
	__builtin_prefetch(item + 16 * CACHE_LINE, 1);
	__builtin_prefetch((char *)&parcel->times[index] + 3 * CACHE_LINE, 1);
	__builtin_prefetch((char *)&parcel->lanes[index] + 2 * CACHE_LINE, 1);
	parcel->times[index] = MAX(time == UINT64_MAX ? 0 : time, relay->settled);
	parcel->lanes[index] = lane;
	return item;
}

void lm_relay_settle(struct lm_relay *relay, uint64_t time)
{
	if (time != UINT64_MAX)
		relay->settled = MAX(relay->settled, time);
}

bool lm_relay_is_full(const struct lm_relay *relay)
{
	return relay->full;
}

/* Called with the lock held, which it drops. Both threads first do what is due. */
static void end(struct lm_relay *relay)
{
	relay->ending = true;
	pthread_cond_signal(&relay->changed);
	for (struct track *track; (track = next_work(relay));)
		deliver(relay, track);
	pthread_mutex_unlock(&relay->lock);
	if (relay->threaded)
		pthread_join(relay->thread, NULL);
	relay->threaded = false;
	lm_parcels_free(TAKE(relay->spares));
}

int lm_relay_finish(struct lm_relay *relay)
{
	relay->settled = UINT64_MAX;
	pthread_mutex_lock(&relay->lock);
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++)
		post(relay, i);
	end(relay);
	return relay->result;
}

void lm_relay_free(struct lm_relay *relay)
{
	if (!relay)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->result = -ECANCELED;
	end(relay);
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++) {
		free(relay->filling[i]);
		lm_parcels_free(relay->tracks[i].posted);
		lm_depot_release(&relay->tracks[i].depot);
	}
	free(relay);
}
