#include "infer/recall.h"

#include <sys/uio.h>

#define INSTRUCTION_LIMIT 16384
#define LIFETIME 250000000 /* nanoseconds */
/* Sightings of one address in a row: more are needed once the instruction has used another. */
#define FIRST_STREAK 2
#define LATER_STREAK 8
/* So many ticks at one place in a loop, each within so long of the last, are not all its entries.
 */
#define LOOPED_STREAK 8
#define LOOPED_GAP 20000000

struct key {
	uint64_t ip;
	uint64_t tid;
};

struct memory {
	struct key key;
	uint64_t address;
	uint64_t time; /* of the last sighting; 0 before the first */
	uint64_t watched_address;
	uint64_t watched_time;
	unsigned int sightings_needed;
	unsigned int looped_streak;
	uint64_t looped_address;
	uint64_t looped_time;
};

void lm_recall_init(struct lm_recall *recall)
{
	recall->instructions = LM_TABLE(struct key, struct memory);
}

void lm_recall_release(struct lm_recall *recall)
{
	lm_table_release(&recall->instructions);
}

static void sight(struct memory *memory, uint64_t address, uint64_t time)
{
	if (!memory->time)
		memory->sightings_needed = FIRST_STREAK;
	else if (memory->address != address)
		memory->sightings_needed = LATER_STREAK;
	if (memory->sightings_needed)
		memory->sightings_needed--;
	memory->address = address;
	memory->time = time;
}

/* A watchpoint sees only the address that it watches, so it says nothing of others. */
void lm_recall_hit(struct lm_recall *recall, uint32_t tid, uint64_t time,
		   const struct lm_access *access)
{
	struct memory *memory =
		lm_table_find(&recall->instructions, &(struct key){ access->ip, tid });

	if (memory) {
		memory->watched_address = access->address;
		memory->watched_time = time;
	}
}

/* The address of an access that is in doubt, or 0. */
static uint64_t recall_address(const struct memory *memory, uint64_t suspected, uint64_t time)
{
	bool fresh = memory->time && time <= memory->time + LIFETIME;

	if (!suspected)
		return fresh && !memory->sightings_needed ? memory->address : 0;
	if (memory->watched_address == suspected && time <= memory->watched_time + LIFETIME)
		return suspected;
	return fresh && memory->address == suspected ? suspected : 0;
}

void lm_suspect_global(int32_t tid, struct lm_block *block)
{
	struct lm_access *lost = &block->lost;
	uint64_t pointer;
	struct iovec local = { &pointer, sizeof(pointer) }, remote = local;

	if (block->outcome != LM_TICK_LOST_ADDRESS || lost->address ||
	    lost->origin != LM_ORIGIN_GLOBAL || lost->flags & LM_ACCESS_ORIGIN_INDEXED)
		return;
	remote.iov_base = (void *)(uintptr_t)(lost->ip + lost->origin_place);
	if (process_vm_readv(tid, &local, 1, &remote, 1, 0) == sizeof(pointer) && pointer)
		lost->address = pointer + lost->origin_displacement;
}

static bool keeps_looping(struct memory *memory, const struct lm_access *lost, uint64_t time)
{
	if (!(lost->flags & LM_ACCESS_LOOPED) || !lost->address)
		return false;
	if (memory->looped_address != lost->address || time > memory->looped_time + LOOPED_GAP)
		memory->looped_streak = 0;
	memory->looped_address = lost->address;
	memory->looped_time = time;
	return ++memory->looped_streak >= LOOPED_STREAK;
}

void lm_recall_apply(struct lm_recall *recall, uint32_t tid, uint64_t time, struct lm_block *block)
{
	struct memory *doubted = NULL;
	struct lm_access recalled;

	if (block->outcome == LM_TICK_LOST_ADDRESS && block->count < LM_BLOCK_ACCESS_LIMIT) {
		if (recall->instructions.count >= INSTRUCTION_LIMIT)
			lm_table_release(&recall->instructions);
		doubted = lm_table_add(&recall->instructions, &(struct key){ block->lost.ip, tid });
	}
	for (size_t i = 0; recall->instructions.count && i < block->count; i++) {
		struct memory *memory = lm_table_find(&recall->instructions,
						      &(struct key){ block->accesses[i].ip, tid });

		if (memory)
			sight(memory, block->accesses[i].address, time);
	}
	if (!doubted)
		return;
	recalled = block->lost;
	recalled.flags &= ~LM_ACCESS_LOOPED;
	if (!keeps_looping(doubted, &block->lost, time)) {
		recalled.address = recall_address(doubted, recalled.address, time);
		recalled.flags |= LM_ACCESS_RECALLED;
	}
	if (!recalled.address)
		return;
	block->accesses[block->count++] = recalled;
	block->outcome = LM_TICK_ACCESS;
}
