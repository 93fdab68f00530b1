/* The sorter between two sinks. */
#include "base/error.h"
#include "language.h"
#include "record/codec.h"
#include "record/sorter.h"

struct lm_record_queue {
	struct lm_sorter sorter;
	struct lm_sink output;
	struct lm_record_space encoded;
};

static int release(void *user, const struct lm_held_record *held, struct lm_error *err)
{
	const struct lm_record_queue *queue = user;
	struct lm_record record;
	int ret = lm_record_decode(held->event, held->bytes, held->size, &record, err);

	record.file_offset = held->file_offset;
	return ret ?: lm_sink_deliver(queue->output, &record, err);
}

static int hold(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_record_queue *queue = user;
	struct lm_held_record held = { .time = lm_record_time(record),
				       .event = record->event,
				       .file_offset = record->file_offset,
				       .size = record->size };
	int ret = 0;

	if (record->type == LM_RECORD_FINISHED_ROUND)
		ret = lm_sorter_finish_round(&queue->sorter, err);
	if (record->type >= LM_RECORD_ATTR || !lm_time_is_known(held.time))
		return ret ?: lm_sink_deliver(queue->output, record, err);
	if (record->bytes)
		return lm_sorter_add(&queue->sorter, &held, record->bytes, err);
	ret = lm_record_encode(record, &queue->encoded, sizeof(queue->encoded), err);
	if (ret < 0)
		return ret;
	held.size = ret;
	return lm_sorter_add(&queue->sorter, &held, &queue->encoded, err);
}

int lm_record_queue_new(struct lm_sink output, struct lm_record_queue **queue, struct lm_error *err)
{
	struct lm_record_queue *made = malloc(sizeof(*made));

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->sorter = (struct lm_sorter){ .release = release, .user = made };
	made->output = output;
	*queue = made;
	return 0;
}

void lm_record_queue_free(struct lm_record_queue *queue)
{
	if (queue)
		lm_sorter_clear(&queue->sorter);
	free(queue);
}

struct lm_sink lm_record_queue_sink(struct lm_record_queue *queue)
{
	return (struct lm_sink){ hold, queue };
}

int lm_record_queue_flush(struct lm_record_queue *queue, uint64_t time, struct lm_error *err)
{
	return lm_sorter_flush(&queue->sorter, time, err);
}

int lm_record_queue_shrink(struct lm_record_queue *queue, size_t memory, struct lm_error *err)
{
	return lm_sorter_shrink(&queue->sorter, memory, err);
}
