#include "c2c/passes/observe.h"

#include "base/array.h"
#include "base/error.h"
#include "c2c/passes/call_path.h"
#include "c2c/passes/count.h"
#include "c2c/passes/heap_objects.h"
#include "c2c/passes/locate.h"
#include "c2c/passes/survey.h"
#include "decode/payload.h"

struct thread_name {
	int64_t tid;
	const char *name;
};

enum sample_kind {
	SAMPLE_MEMORY,
	SAMPLE_TICK,
	SAMPLE_OTHER,
};

int lm_c2c_reset_resolver(struct lm_c2c *c2c, struct lm_error *err)
{
	LM_OPTIONS(lm_resolver_options, options, .recording = c2c->recording,
		   .symfs = c2c->options.symfs, .vmlinux = c2c->options.vmlinux);

	lm_resolver_free(TAKE(c2c->resolver));
	lm_key_maker_forget_mappings(&c2c->keys);
	lm_table_release(&c2c->thread_names);
	c2c->thread_names = LM_TABLE(int64_t, struct thread_name);
	return lm_resolver_new(c2c->context, &options, &c2c->resolver, err);
}

size_t lm_c2c_thread_number(const struct lm_c2c *c2c, pid_t tid)
{
	const struct thread_name *entry = lm_table_find(&c2c->thread_names, &(int64_t){ tid });

	return entry ? entry - (const struct thread_name *)c2c->thread_names.entries + 1 : 0;
}

const char *lm_c2c_thread_name(const struct lm_c2c *c2c, size_t number)
{
	return number ? ((struct thread_name *)lm_table_at(&c2c->thread_names, number - 1))->name
		      : NULL;
}

/* The report wants a thread's last name, which the resolver may forget when the thread exits. */
static int remember_name(struct lm_c2c *c2c, pid_t tid, struct lm_error *err)
{
	struct thread_name *entry = lm_table_add(&c2c->thread_names, &(int64_t){ tid });

	if (!entry)
		return LM_FAIL_MEMORY(err);
	entry->name = lm_resolver_thread_name(c2c->resolver, tid);
	return 0;
}

static bool changes_mappings(const struct lm_record *record)
{
	return record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2 ||
	       record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_KSYMBOL;
}

/*
 * Events on whole CPUs get the same EXIT record, but go on seeing the task: it maps its program.
 * Once its id has gone to a new task, no mapping can be its own.
 */
static int follow_detachment(struct lm_c2c *c2c, const struct lm_record *record)
{
	struct lm_exec *found = &c2c->detachment.found;
	bool maps = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	if (maps && record->mmap.tid == found->tid)
		found->tid = 0;
	if (record->type == PERF_RECORD_FORK && found->tid && record->task.tid == found->tid)
		c2c->totals.detached = true;
	return lm_detachment_add(&c2c->detachment, record);
}

static int follow_lives(struct lm_c2c *c2c, const struct lm_record *record)
{
	struct lm_shortfall *shortfall = &c2c->coverage.shortfall;

	if (c2c->begun && !lm_c2c_is_inferred(c2c))
		return 0;
	if (record->event && !record->event->attr->freq)
		shortfall->full_period = record->event->attr->sample_period;
	return lm_shortfall_apply(shortfall, record);
}

static int count_sideband(struct lm_c2c *c2c, const struct lm_record *record, struct lm_error *err)
{
	int result = lm_resolver_add(c2c->resolver, record, err);

	if (result)
		return result;
	if (follow_detachment(c2c, record) || follow_lives(c2c, record))
		return LM_FAIL_MEMORY(err);
	c2c->changes_applied += changes_mappings(record);
	if (record->type == PERF_RECORD_COMM)
		return remember_name(c2c, record->comm.tid, err);
	if (record->type == PERF_RECORD_FORK)
		return remember_name(c2c, record->task.tid, err);
	if (record->type == PERF_RECORD_LOST)
		c2c->lost_records += record->lost.count;
	if (record->type == PERF_RECORD_LOST_SAMPLES)
		c2c->lost_samples += record->lost.count;
	return 0;
}

static enum sample_kind read_inferred(const struct lm_sample *sample, struct lm_observation *seen,
				      enum lm_tick_outcome *outcome)
{
	if (lm_access_decode(sample->ip, sample->address, sample->raw.data, sample->raw.size,
			     &seen->access)) {
		seen->weight = sample->period;
		seen->caller = sample->callchain_count > 2 ? sample->callchain[2] : 0;
		seen->heap_tag = lm_access_heap_tag(sample->raw.data);
		return SAMPLE_MEMORY;
	}
	return lm_tick_decode(sample->raw.data, sample->raw.size, outcome) ? SAMPLE_TICK
									   : SAMPLE_OTHER;
}

/* As in perf, a hardware recording's samples all count, whatever their event. */
static inline enum sample_kind read_sample(struct lm_c2c *c2c, const struct lm_sample *sample,
					   struct lm_observation *seen,
					   enum lm_tick_outcome *outcome)
{
	if (!c2c->begun)
		lm_c2c_begin(c2c);
	/* Field by field: clearing the whole takes a string instruction, slow to start. */
	seen->access = (struct lm_access){ .ip = sample->ip, .address = sample->address };
	seen->time = sample->time;
	seen->physical_address = sample->physical_address;
	seen->weight = sample->weight;
	seen->pid = sample->pid;
	seen->tid = sample->tid;
	seen->cpu = sample->cpu;
	seen->frame = 0;
	seen->cpumode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	return lm_c2c_is_inferred(c2c) ? read_inferred(sample, seen, outcome) : SAMPLE_MEMORY;
}

static inline uint64_t data_source_of(const struct lm_c2c *c2c, const struct lm_sample *sample)
{
	union perf_mem_data_src word = { .val = sample->data_source };

	if (c2c->has_atom_stores && sample->event && lm_is_atom_store(sample->event->attr))
		word.mem_op = PERF_MEM_OP_STORE;
	return word.val;
}

static inline int classify(struct lm_c2c *c2c, const struct lm_sample *sample,
			   struct lm_observation *seen, bool unmapped)
{
	if (lm_c2c_is_inferred(c2c))
		seen->class = lm_class_number(&c2c->classes, lm_access_data_source(&seen->access),
					      LM_SAMPLE_INFERRED);
	else
		seen->class = lm_class_number(&c2c->classes, data_source_of(c2c, sample),
					      (sample->address ? LM_SAMPLE_ADDRESSED : 0) |
						      (unmapped ? LM_SAMPLE_UNMAPPED : 0));
	return seen->class < 0 ? -ENOMEM : 0;
}

static inline int locate(struct lm_c2c *c2c, const struct lm_sample *sample,
			 struct lm_observation *seen)
{
	if (!lm_c2c_is_inferred(c2c))
		return lm_c2c_locate_sampled(c2c, data_source_of(c2c, sample), seen);
	lm_c2c_locate_data(c2c, seen);
	lm_c2c_locate_code(c2c, seen);
	return classify(c2c, sample, seen, false);
}

static inline int count_sample(struct lm_c2c *c2c, const struct lm_sample *sample)
{
	c2c->totals.samples++;
	c2c->first_time = MIN(c2c->first_time, sample->time);
	c2c->last_time = MAX(c2c->last_time, sample->time);
	if (lm_overlap_is_settled(&c2c->overlap) || lm_c2c_is_inferred(c2c))
		return 0;
	return lm_overlap_add(&c2c->overlap, sample->time, LM_OVERLAP_HARDWARE_SLOT, sample->cpu,
			      sample->tid);
}

static int count_tick(struct lm_c2c *c2c, const struct lm_sample *tick,
		      enum lm_tick_outcome outcome, struct lm_error *err)
{
	bool undecoded = outcome == LM_TICK_LOST_ADDRESS || outcome == LM_TICK_NO_CODE;
	const struct lm_wait_key wait = { .ip = tick->ip,
					  .tid = tick->tid,
					  .kind = LM_WAIT_UNPLACED };

	c2c->totals.ticks++;
	c2c->tick_time += tick->period;
	c2c->undecoded_ticks += undecoded;
	c2c->jit_ticks += outcome == LM_TICK_JIT;
	if (lm_coverage_add(&c2c->coverage, tick->tid, tick->period,
			    !undecoded && outcome != LM_TICK_JIT) ||
	    (outcome == LM_TICK_NO_ACCESS &&
	     lm_waits_add(&c2c->waits, &wait, tick->time, tick->period)))
		return LM_FAIL_MEMORY(err);
	if (!lm_overlap_is_settled(&c2c->overlap) &&
	    lm_overlap_add(&c2c->overlap, tick->time, LM_OVERLAP_TICKS_IN_SLOT * tick->period,
			   tick->cpu, tick->tid))
		return LM_FAIL_MEMORY(err);
	return 0;
}

/* Most hardware samples cannot make a line a candidate, and their class alone tells. */
static inline bool needs_survey(const struct lm_c2c *c2c, const struct lm_sample *sample, int class)
{
	return lm_c2c_class_shares(c2c, class) || lm_c2c_is_inferred(c2c) ||
	       c2c->options.show_all ||
	       (c2c->options.keep_count && lm_c2c_keeps(c2c, sample->address, sample->pid));
}

int lm_c2c_screen_for_survey(void *user, const struct lm_record *record, struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	struct lm_c2c *c2c = user;
	int class;

	if (!c2c->begun)
		lm_c2c_begin(c2c);
	class = lm_class_number(&c2c->classes, data_source_of(c2c, sample),
				sample->address ? LM_SAMPLE_ADDRESSED : 0);
	return class < 0 ? LM_FAIL_MEMORY(err) : needs_survey(c2c, sample, class);
}

static int survey_sideband(struct lm_c2c *c2c, const struct lm_record *record, struct lm_error *err)
{
	if (changes_mappings(record)) {
		uint64_t *time = lm_array_append(&c2c->changes, &c2c->change_count,
						 &c2c->change_capacity, sizeof(*time));

		if (!time)
			return LM_FAIL_MEMORY(err);
		*time = lm_record_time(record);
	}
	return lm_resolver_add(c2c->resolver, record, err);
}

int lm_c2c_survey_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	struct lm_c2c *c2c = user;
	struct lm_observation seen;
	enum lm_tick_outcome outcome;
	int wanted;

	if (record->type != PERF_RECORD_SAMPLE)
		return survey_sideband(c2c, record, err);
	wanted = lm_c2c_screen_for_survey(c2c, record, err);
	if (wanted <= 0 || read_sample(c2c, sample, &seen, &outcome) != SAMPLE_MEMORY)
		return MIN(wanted, 0);
	lm_c2c_locate_data(c2c, &seen);
	return classify(c2c, sample, &seen, false) || lm_c2c_survey(c2c, &seen)
		       ? LM_FAIL_MEMORY(err)
		       : 0;
}

/* A sample on a line without detail only adds to the totals, and can do so out of turn. */
int lm_c2c_screen_for_count(void *user, const struct lm_record *record, struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	enum lm_tick_outcome outcome;
	struct lm_c2c *c2c = user;
	struct lm_observation seen;
	struct lm_line_key key;
	bool mapped;

	if (lm_c2c_is_inferred(c2c) || !lm_c2c_mappings_hold_at(c2c, sample->time))
		return 1;
	read_sample(c2c, sample, &seen, &outcome);
	mapped = lm_c2c_locate_data(c2c, &seen);
	if (lm_line_key_of(&c2c->keys, &seen, &key))
		return LM_FAIL_MEMORY(err);
	if (lm_line_filter_may_hold(&c2c->notable, &key))
		return 1;
	if (count_sample(c2c, sample) ||
	    classify(c2c, sample, &seen, !lm_c2c_locate_code(c2c, &seen) || !mapped) ||
	    lm_c2c_count_anywhere(c2c, &seen, &key, NULL))
		return LM_FAIL_MEMORY(err);
	return 0;
}

/*
 * Counts any record but a memory sample in full, and returns 0 or a negative errno. Of a memory
 * sample it only fills in @seen, with its mappings and class, and returns 1.
 */
static inline __attribute__((always_inline)) int observe(struct lm_c2c *c2c,
							 const struct lm_record *record,
							 struct lm_observation *seen,
							 struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	enum lm_tick_outcome outcome = 0;
	enum sample_kind kind;

	if (record->type != PERF_RECORD_SAMPLE)
		return count_sideband(c2c, record, err);
	kind = read_sample(c2c, sample, seen, &outcome);
	if (count_sample(c2c, sample) ||
	    (kind == SAMPLE_OTHER && lm_c2c_note_heap_object(c2c, sample)))
		return LM_FAIL_MEMORY(err);
	if (kind != SAMPLE_MEMORY)
		return kind == SAMPLE_TICK ? count_tick(c2c, sample, outcome, err) : 0;
	return locate(c2c, sample, seen) ? LM_FAIL_MEMORY(err) : 1;
}

int lm_c2c_count_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_c2c *c2c = user;
	struct lm_observation seen;
	struct lm_line *line;
	int result = observe(c2c, record, &seen, err);

	if (result <= 0)
		return result;
	if (lm_c2c_count_totals(c2c, &seen, &line) ||
	    (line && (lm_c2c_trace_call_path(c2c, &record->sample, &seen) ||
		      lm_c2c_count_detail(c2c, &seen, line))))
		return LM_FAIL_MEMORY(err);
	return 0;
}

int lm_c2c_add(struct lm_c2c *c2c, const struct lm_record *record, struct lm_error *err)
{
	const struct lm_sample *sample = &record->sample;
	struct lm_observation seen;
	int result;

	if (c2c->finished)
		return LM_FAIL(err, -EINVAL, "a finished aggregate takes no more records");
	result = observe(c2c, record, &seen, err);
	if (result <= 0)
		return result;
	if (lm_c2c_trace_call_path(c2c, sample, &seen) ||
	    lm_array_reserve(&c2c->log, &c2c->log_capacity, c2c->log_count + 1, sizeof(seen)) ||
	    (needs_survey(c2c, sample, seen.class) && lm_c2c_survey(c2c, &seen)))
		return LM_FAIL_MEMORY(err);
	c2c->log[c2c->log_count++] = seen;
	return 0;
}
