/* The life of an aggregate, fed by hand or from a file. */
#include "base/error.h"
#include "base/options.h"
#include "c2c/passes/count.h"
#include "c2c/passes/heap_objects.h"
#include "c2c/passes/observe.h"
#include "c2c/passes/skim.h"
#include "c2c/passes/survey.h"
#include "c2c/publish/publish.h"

#include <linesman/spe.h>

#include <string.h>

DEFINE_AUTO(lm_c2c);
DEFINE_AUTO(lm_reader);
DEFINE_AUTO(lm_spe_decoder);

#define ALL_COALESCING \
	(LM_C2C_BY_PID | LM_C2C_BY_TID | LM_C2C_BY_IADDR | LM_C2C_BY_DSO | LM_C2C_BY_OFFSET)

/* The caller's strings and ranges need not outlive lm_c2c_new(). NULL stays NULL. */
static int adopt(struct lm_c2c *c2c, void *pointer, size_t size)
{
	const void *theirs = *(const void **)pointer;
	void *ours = theirs ? lm_c2c_allocate(c2c, 1, size) : NULL;

	if (ours)
		*(const void **)pointer = memcpy(ours, theirs, size);
	return theirs && !ours ? -ENOMEM : 0;
}

static int take_options(struct lm_c2c *c2c, const struct lm_c2c_options *theirs,
			struct lm_error *err)
{
	struct lm_c2c_options *options = &c2c->options;
	int result = lm_options_copy(options, sizeof(*options), theirs, err);

	if (result)
		return result;
	if (!lm_c2c_display_name(options->display) || options->coalesce & ~ALL_COALESCING ||
	    (options->keep_count && !options->keep))
		return LM_FAIL(err, -EINVAL, "the display, coalesce or keep option is not valid");
	options->coalesce = options->coalesce ?: LM_C2C_BY_IADDR;
	if (adopt(c2c, &options->keep, options->keep_count * sizeof(*options->keep)) ||
	    adopt(c2c, &options->symfs, strlen(options->symfs ?: "") + 1) ||
	    adopt(c2c, &options->vmlinux, strlen(options->vmlinux ?: "") + 1))
		return LM_FAIL_MEMORY(err);
	return 0;
}

int lm_c2c_new(const struct lm_context *context, const struct lm_recording *recording,
	       const struct lm_c2c_options *options, struct lm_c2c **c2c, struct lm_error *err)
{
	AUTO(lm_c2c) *made = calloc(1, sizeof(*made));
	int result;

	if (!made)
		return LM_FAIL_MEMORY(err);
	lm_pool_init(&made->pool);
	lm_kinds_init(made->kinds);
	made->context = context;
	made->recording = recording;
	made->classes.classes = LM_TABLE(struct lm_sample_class, struct lm_sample_class);
	made->lines = LM_TABLE(struct lm_line_key, struct lm_line);
	made->sites = LM_TABLE(struct lm_site_key, struct lm_site_entry);
	made->frames = LM_TABLE(struct lm_frame, struct lm_frame);
	made->heap_objects = LM_TABLE(uint64_t, struct lm_recorded_object);
	made->stats.set = made->shared_stats.set = &made->classes;
	made->detachment = LM_DETACHMENT_EMPTY;
	made->waits = LM_WAITS_EMPTY;
	lm_coverage_init(&made->coverage);
	made->first_time = UINT64_MAX;
	result = take_options(made, options, err) ?: lm_c2c_reset_resolver(made, err);
	if (!result)
		*c2c = TAKE(made);
	return result;
}

void lm_c2c_free(struct lm_c2c *c2c)
{
	if (!c2c)
		return;
	lm_relay_free(c2c->relay);
	for (size_t track = 0; track < LM_RELAY_TRACKS; track++) {
		lm_detail_counter_release(&c2c->counters[track]);
		lm_arena_release(&c2c->crowds[track].threads);
		lm_pool_release(&c2c->crowds[track].pool);
	}
	for (size_t i = 0; i < c2c->detail_count; i++)
		lm_line_detail_release(&c2c->details[i]);
	lm_table_release(&c2c->classes.classes);
	lm_key_maker_release(&c2c->keys);
	lm_table_release(&c2c->thread_names);
	lm_table_release(&c2c->lines);
	lm_table_release(&c2c->sites);
	lm_table_release(&c2c->frames);
	lm_table_release(&c2c->heap_objects);
	lm_tally_release(&c2c->stats.tally);
	lm_tally_release(&c2c->shared_stats.tally);
	lm_table_release(&c2c->waits);
	lm_spreads_release(&c2c->spreads);
	lm_coverage_release(&c2c->coverage);
	lm_overlap_release(&c2c->overlap);
	lm_detachment_release(&c2c->detachment);
	free(c2c->changes);
	free(c2c->log);
	lm_pool_release(&c2c->pool);
	lm_resolver_free(c2c->resolver);
	lm_reader_free(c2c->reader);
	free(c2c);
}

static int count_log(struct lm_c2c *c2c)
{
	for (size_t i = 0; i < c2c->log_count; i++) {
		struct lm_line *line;

		if (lm_c2c_count_totals(c2c, &c2c->log[i], &line) ||
		    (line && lm_c2c_count_detail(c2c, &c2c->log[i], line)))
			return -ENOMEM;
	}
	free(TAKE(c2c->log));
	return 0;
}

int lm_c2c_finish(struct lm_c2c *c2c, struct lm_error *err)
{
	if (c2c->finished)
		return LM_FAIL(err, -EINVAL, "the aggregate is finished already");
	c2c->finished = true;
	if (lm_c2c_choose_lines(c2c) || count_log(c2c) || lm_c2c_publish(c2c))
		return LM_FAIL_MEMORY(err);
	return 0;
}

const struct lm_c2c_totals *lm_c2c_totals(const struct lm_c2c *c2c)
{
	return &c2c->totals;
}

const struct lm_c2c_verdict *lm_c2c_verdict(const struct lm_c2c *c2c)
{
	return &c2c->verdict;
}

const struct lm_c2c_finding *lm_c2c_finding(const struct lm_c2c *c2c, size_t rank)
{
	return rank < c2c->finding_count ? c2c->findings[rank] : NULL;
}

const struct lm_c2c_line *lm_c2c_line(const struct lm_c2c *c2c, size_t rank)
{
	return rank < c2c->listed_count ? c2c->listed[rank] : NULL;
}

const struct lm_c2c_line *lm_c2c_kept_line(const struct lm_c2c *c2c, size_t index)
{
	return index < c2c->kept_count ? c2c->kept[index] : NULL;
}

typedef int record_handler(void *c2c, const struct lm_record *record, struct lm_error *err);

static int read_through(struct lm_c2c *c2c, record_handler *screen, record_handler *deliver,
			struct lm_error *err)
{
	AUTO(lm_spe_decoder) *decoder = NULL;
	struct lm_sink sink = { deliver, c2c };

	if (!lm_spe_is_recorded(c2c->recording))
		return lm_reader_read_screened(c2c->reader, (struct lm_sink){ screen, c2c }, sink,
					       err);
	return lm_spe_decoder_new(c2c->context, c2c->recording, sink, &decoder, err) ?:
	       lm_reader_read(c2c->reader, lm_spe_decoder_sink(decoder), err) ?:
	       lm_spe_decoder_finish(decoder, err);
}

static int add_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	return lm_c2c_add(user, record, err);
}

static int read_twice(struct lm_c2c *c2c, struct lm_error *err)
{
	int result;

	lm_reader_set_skimmer(c2c->reader, lm_c2c_survey_skimmer());
	result = read_through(c2c, lm_c2c_screen_for_survey, lm_c2c_survey_record, err)
			 ?: lm_c2c_reset_resolver(c2c, err);
	if (result)
		return result;
	c2c->finished = true;
	if (lm_c2c_choose_lines(c2c))
		return LM_FAIL_MEMORY(err);
	lm_reader_set_skimmer(c2c->reader, lm_c2c_count_skimmer());
	result = read_through(c2c, lm_c2c_screen_for_count, lm_c2c_count_record, err);
	return !result && lm_c2c_publish(c2c) ? LM_FAIL_MEMORY(err) : result;
}

/* A memory event that gave no sample is not bad input but a result: a broken machine, perhaps. */
static bool has_memory_events(const struct lm_c2c *c2c)
{
	const struct lm_record_event *event;

	for (size_t i = 0; (event = lm_recording_event_at(c2c->recording, i)); i++) {
		if (event->attr->type >= PERF_TYPE_RAW &&
		    event->attr->type != PERF_TYPE_BREAKPOINT &&
		    event->attr->sample_type & PERF_SAMPLE_DATA_SRC)
			return true;
	}
	return lm_c2c_is_inferred(c2c) || lm_c2c_count(&c2c->stats, LM_C2C_LOAD) ||
	       lm_c2c_count(&c2c->stats, LM_C2C_STORE);
}

int lm_c2c_read_file(const struct lm_context *context, const char *path,
		     const struct lm_c2c_options *options, struct lm_c2c **c2c,
		     struct lm_error *err)
{
	AUTO(lm_reader) *reader = NULL;
	AUTO(lm_c2c) *made = NULL;
	int result =
		lm_reader_open(context, path, NULL, &reader, err)
			?: lm_c2c_new(context, lm_reader_recording(reader), options, &made, err);

	if (result)
		return result;
	made->reader = TAKE(reader);
	if (lm_reader_can_rewind(made->reader))
		result = read_twice(made, err);
	else
		result = read_through(made, NULL, add_record, err) ?: lm_c2c_finish(made, err);
	if (result)
		return result;
	if (!has_memory_events(made))
		return LM_FAIL(err, -ENODATA,
			       "%s has no memory samples: record some with "
			       "`linesman c2c record -- COMMAND`",
			       path);
	*c2c = TAKE(made);
	return 0;
}
