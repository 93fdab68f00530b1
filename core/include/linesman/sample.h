/* Sampling through the kernel's ring buffers, and each vendor's memory events. */
#ifndef LINESMAN_SAMPLE_H
#define LINESMAN_SAMPLE_H

#include <linesman/record.h>
#include <linesman/target.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Opens events on a target, with one ring for each CPU, and delivers their records in time order:
 *
 *   lm_sampler_new(), lm_sampler_add() for each event, lm_sampler_open(), lm_sampler_start(),
 *   lm_target_start(), lm_sampler_poll() until lm_target_wait(target, 0), lm_sampler_finish().
 *
 * lm_sampler_run() is everything from lm_sampler_start() on. Times are CLOCK_MONOTONIC's, unless
 * an event has an AUX area, whose hardware stamps only convert to the kernel's own perf clock.
 */
struct lm_sampler;

/* Records about the target that are not samples. Asking for any adds a dummy event, the last. */
enum lm_tracking {
	LM_TRACK_TASKS = 1 << 0, /* COMM, FORK and EXIT */
	LM_TRACK_CODE = 1 << 1, /* those, and MMAP2 for executable mappings */
	LM_TRACK_DATA = 1 << 2, /* those, and MMAP2 for all other mappings */
	LM_TRACK_KERNEL = 1 << 3, /* MMAP for the kernel and its modules, if it is sampled */
	LM_TRACK_EXECS = 1 << 4, /* as LM_TRACK_CODE, but nothing is synthesized for it */
};

struct lm_sampler_options {
	size_t size;
	unsigned int tracking; /* what already exists at the start is synthesized from /proc */
	/* Bytes for each CPU; 0 for 256 KiB. Halved until the rings fit the locked-memory limit. */
	size_t ring_size;
	bool start_disabled; /* sample only between lm_sampler_enable() and _disable() */
	bool no_inherit; /* leave out the threads and children that the target creates */
};

/* The sampler adds its events and their ids to @recording. It and @target must outlive it. */
LM_API int lm_sampler_new(const struct lm_context *context, struct lm_target *target,
			  struct lm_recording *recording, const struct lm_sampler_options *options,
			  struct lm_sampler **sampler, struct lm_error *err);
LM_API void lm_sampler_free(struct lm_sampler *sampler);

struct lm_sampler_event {
	size_t size;
	/*
	 * What to sample and how often. The sampler sets disabled, inherit, enable_on_exec, the
	 * clock, the wake-up and sample_id_all, and adds IDENTIFIER, TID, TIME and CPU to
	 * sample_type.
	 */
	const struct perf_event_attr *attr;
	const char *name; /* NULL for one made up from @attr */
	const struct lm_cpu_map *cpus; /* where its PMU counts; NULL for everywhere */
	const char *filter; /* a tracepoint filter, such as "fd == 3" */
	size_t aux_size; /* bytes of AUX area for each CPU, delivered as AUXTRACE records */
	bool in_group; /* it joins the group of the event before it */
	bool most_precise; /* use the highest precise_ip that opens */
	bool user_if_refused; /* without the right to profile the kernel, sample user space only */
	/* If its PMU cannot follow a thread, sample whole CPUs and keep the target's samples. */
	bool cpus_if_refused;
};

/*
 * Adds a copy of @event, before lm_sampler_open(). Returns its index or a negative errno. Events
 * enter the recording in this order, so in one that was empty this is its lm_record_event.index.
 */
LM_API int lm_sampler_add(struct lm_sampler *sampler, const struct lm_sampler_event *event,
			  struct lm_error *err);

/* Opens the events and completes the recording's list of them. A refusal is explained in @err. */
LM_API int lm_sampler_open(struct lm_sampler *sampler, struct lm_error *err);

/* The event with that index as it was opened, with at least one id; NULL until then. */
LM_API const struct lm_record_event *lm_sampler_event_at(const struct lm_sampler *sampler,
							 size_t index);

/*
 * Starts sampling, or arms it for the command's exec, and delivers what is synthesized. From here
 * on @sink gets the records, with a FINISHED_ROUND after each batch.
 */
LM_API int lm_sampler_start(struct lm_sampler *sampler, struct lm_sink sink, struct lm_error *err);

/* Tracking goes on regardless. */
LM_API int lm_sampler_enable(struct lm_sampler *sampler, struct lm_error *err);
LM_API int lm_sampler_disable(struct lm_sampler *sampler, struct lm_error *err);

/*
 * For the caller's own poll(): readable when a ring is half full. The kernel says so only once, so
 * call lm_sampler_drain() each time.
 */
LM_API int lm_sampler_fd(const struct lm_sampler *sampler);

/*
 * Empties the rings without waiting. The newest millisecond of records is kept for the next call,
 * since another CPU may still be writing an older one. -EPROTO if the kernel wrote nonsense.
 */
LM_API int lm_sampler_drain(struct lm_sampler *sampler, struct lm_error *err);

/*
 * Sleeps until a ring is half full, the target may have ended, @fd (-1 for none) is readable, a
 * signal is handled or @timeout_ms (-1 for never) is over, and then drains. Returns 1 if @fd is
 * readable or closed, else 0 or a negative errno.
 */
LM_API int lm_sampler_poll(struct lm_sampler *sampler, int fd, int timeout_ms,
			   struct lm_error *err);

/* Stops every event and delivers all that is left, with a LOST record for any unreported loss. */
LM_API int lm_sampler_finish(struct lm_sampler *sampler, struct lm_error *err);

/* Starts the sampler and the target, delivers records until the target ends, and finishes. */
LM_API int lm_sampler_run(struct lm_sampler *sampler, struct lm_sink sink, struct lm_error *err);

struct lm_sampler_totals {
	uint64_t samples; /* delivered */
	uint64_t lost_records; /* for want of room in a ring */
	uint64_t lost_samples; /* dropped by the hardware or its driver */
	uint64_t throttles; /* times that the kernel paused an event for sampling too fast */
	uint64_t aux_bytes;
	uint64_t aux_gaps; /* times that an AUX area filled up or was written only in part */
	uint64_t ring_size; /* bytes for each CPU, as granted */
	uint64_t detached; /* the thread that lm_sampler_check_attached() speaks of, or 0 */
};

/* So far. Valid until the sampler is freed. */
LM_API const struct lm_sampler_totals *lm_sampler_totals(const struct lm_sampler *sampler);

/*
 * -EPERM, naming the program, if the records so far show that the kernel detached the events from a
 * task. It does so when the task runs a program that gains privilege or may not be read. Only a
 * sampler that tracks code, data or execs can tell.
 */
LM_API int lm_sampler_check_attached(const struct lm_sampler *sampler, struct lm_error *err);

/* The kernel's CLOCK_MONOTONIC, as records have it. A time namespace shifts the caller's. */
LM_API uint64_t lm_sampler_now(const struct lm_sampler *sampler);

/* Hardware that samples loads and stores with their addresses. */
enum lm_memory_kind {
	LM_MEMORY_PEBS = 1, /* Intel */
	LM_MEMORY_IBS, /* AMD */
	LM_MEMORY_SPE, /* Arm */
	LM_MEMORY_POWER,
};

/* One choice of what to sample, under the name that perf c2c has for it. */
struct lm_memory_event {
	const char *name; /* "ldlat-loads", "mem-ldst", "spe-store" */
	bool loads;
	bool stores;
	bool available;
};

struct lm_memory_source {
	enum lm_memory_kind kind;
	const char *name; /* "Intel PEBS", "AMD IBS", "Arm SPE", "POWER marked events" */
	bool stores; /* it samples them too; on a hybrid CPU, on some kind of core */
	bool hitm; /* its loads can say that the line was modified in another cache */
	bool peer; /* they can say that it came from another core's cache, modified or not */
	const char *blind_spot; /* why neither can be seen; NULL when one can */
	const struct lm_memory_event *events;
	size_t event_count;
};

/*
 * What sysfs and the CPU's id advertise. Opens no event. -ENODEV when there is no source, with
 * "CAUSE; REMEDY" in @err.
 */
LM_API int lm_memory_source_find(const struct lm_context *context, struct lm_memory_source **source,
				 struct lm_error *err);
LM_API void lm_memory_source_free(struct lm_memory_source *source);

/*
 * Why the memory samples of a CPU can show neither HITM nor peer hits, so that finding none proves
 * nothing; NULL when they can, or when @cpu_id is NULL. The two are as a recording has them:
 * "x86_64" and "AuthenticAMD,25,1,1", or "aarch64" and the MIDR in hex. The text is static.
 */
LM_API const char *lm_memory_blind_spot(const char *architecture, const char *cpu_id);

/* Whether this machine has a source and this process may ask it for physical addresses. */
LM_API bool lm_memory_physical_permitted(const struct lm_context *context);

struct lm_memory_options {
	size_t size;
	bool no_loads;
	bool no_stores;
	/* The least latency of a sampled load, in cycles; 0 for 30, or on AMD for no limit. */
	unsigned int load_latency;
	/* Samples a second; 0 for 4000, or the kernel's limit if lower. SPE takes only a period. */
	uint64_t frequency;
	uint64_t period; /* events between samples, in place of a frequency */
	bool user_only;
	bool kernel_only;
	bool call_chains;
	bool physical_addresses; /* see lm_memory_physical_permitted() */
	/* With @call_chains: copy so many bytes of the stack, to do without frame pointers. */
	size_t stack_size;
};

/*
 * Adds the memory events of this machine's source, for every kind of core. An option that the
 * hardware cannot honour is an error, or a warning where the samples remain what was asked for.
 * CPUs of the target that lack the source are named in a warning.
 */
LM_API int lm_sampler_add_memory(struct lm_sampler *sampler,
				 const struct lm_memory_options *options, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif
