/* Routines that let a counter overflow. They read the ring themselves, to judge only the kernel. */
#include "old_headers.h"
#include "probe/self/routine.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SAMPLES 100
#define REFRESH_LIMIT 16
/* In Hz: over three times what a period of 2 million cycles asks of any CPU. */
#define AMPLE_SAMPLE_RATE 10000
/* 4,096 samples: a slow CPU takes many periods of cycles, and nothing drains them meanwhile. */
#define AMPLE_RING_BYTES (64 * 1024)
/* A tick is at most 10 ms. */
#define OVER_A_TICK_US 12000

struct ring {
	struct perf_event_mmap_page *page; /* NULL when it could not be mapped */
	size_t size; /* of its data */
	uint64_t samples;
	uint64_t strangers; /* samples of another thread */
	uint64_t lost;
	bool throttled;
};

/* Every record is then a multiple of 8 bytes long, and no field wraps around the ring's end. */
static int open_sampling(struct exercise *exercise, uint64_t period)
{
	exercise->attr.sample_period = period ?: 1;
	exercise->attr.sample_type = PERF_SAMPLE_TID;
	return exercise_open(exercise, -1, -1);
}

static uint64_t periods_in(const struct exercise *exercise, uint64_t count)
{
	return count / exercise->attr.sample_period;
}

static uint64_t word_at(const struct ring *ring, uint64_t offset)
{
	return *(const volatile uint64_t *)((char *)ring->page + getpagesize() +
					    offset % ring->size);
}

static struct ring map_ring(struct exercise *exercise, int fd, size_t pages)
{
	struct ring ring = { .size = pages * getpagesize() };
	void *page =
		mmap(NULL, ring.size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (exercise_check(exercise, page == MAP_FAILED, "map a ring buffer (see `ulimit -l`)"))
		return ring;
	/* The first use of each page faults, which must not happen while faults are counted. */
	ring.page = page;
	ring.page->data_tail = 0;
	for (size_t offset = 0; offset < ring.size; offset += getpagesize())
		word_at(&ring, offset);
	return ring;
}

static void unmap_ring(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->size + getpagesize());
}
#define AUTO_RING __attribute__((cleanup(unmap_ring))) struct ring

static void drain(struct ring *ring)
{
	uint64_t head, tail;

	if (!ring->page)
		return;
	/* Acquire: the records are read only after the head that announces them. */
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	for (tail = ring->page->data_tail; tail < head;) {
		uint64_t words[2] = { word_at(ring, tail), word_at(ring, tail + 8) };
		struct {
			struct perf_event_header header;
			uint32_t pid;
			uint32_t tid;
		} record;

		memcpy(&record, words, sizeof(record));
		if (record.header.type == PERF_RECORD_SAMPLE) {
			ring->samples++;
			ring->strangers += record.tid != (uint32_t)gettid();
		} else if (record.header.type == PERF_RECORD_LOST) {
			ring->lost += word_at(ring, tail + 16);
		} else if (record.header.type == PERF_RECORD_THROTTLE) {
			ring->throttled = true;
		}
		tail += record.header.size ?: head - tail;
	}
	/* Release: the kernel may overwrite them only after they have been read. */
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

/*
 * The kernel lowers its limit by itself where interrupts are slow, as they are in guests, and a
 * throttled counter stands still until the next tick. Under an ample limit, throttling is a fault.
 */
static void note_throttling(struct exercise *exercise, const struct ring *ring)
{
	int64_t limit;

	if (ring->throttled &&
	    !lm_context_read_number(exercise->measurement->context, &limit,
				    "/proc/sys/kernel/perf_event_max_sample_rate") &&
	    limit < AMPLE_SAMPLE_RATE)
		exercise->disturbance = "the kernel throttled the samples; raise "
					"kernel.perf_event_max_sample_rate to 10000 or more";
}

static void samples_by_period(struct exercise *exercise)
{
	int fd = open_sampling(exercise, exercise->amount / SAMPLES);
	AUTO_RING ring = map_ring(exercise, fd, AMPLE_RING_BYTES / getpagesize() ?: 1);

	exercise_count_work(exercise, fd);
	drain(&ring);
	note_throttling(exercise, &ring);
	exercise_result(exercise, "samples", ring.samples);
	exercise_result(exercise, "periods",
			periods_in(exercise, exercise_read(exercise, fd).value));
	exercise_result(exercise, "strangers", ring.strangers);
	exercise_result(exercise, "lost", ring.lost);
}

static void change_period(struct exercise *exercise)
{
	int fd = open_sampling(exercise, exercise->amount / SAMPLES);
	uint64_t longer = 4 * exercise->attr.sample_period;
	AUTO_RING ring = map_ring(exercise, fd, 2);

	exercise_count_work(exercise, fd);
	drain(&ring);
	exercise_result(exercise, "before", ring.samples);
	ring.samples = 0;
	exercise_control(exercise, fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&longer);
	exercise_count_work(exercise, fd);
	drain(&ring);
	note_throttling(exercise, &ring);
	exercise_result(exercise, "after", ring.samples);
}

/* Overfills the smallest ring there is. A loss is reported with the next record that fits. */
static void overfill(struct exercise *exercise, bool read_lost)
{
	uint64_t rounds = getpagesize() / 4096, words[2];
	int fd;
	AUTO_RING ring = { 0 };

	exercise->attr.read_format = read_lost ? PERF_FORMAT_LOST : 0;
	fd = open_sampling(exercise, exercise->amount / (10 * SAMPLES));
	ring = map_ring(exercise, fd, 1);
	while (rounds--)
		exercise_count_work(exercise, fd);
	drain(&ring);
	exercise_control(exercise, fd, PERF_EVENT_IOC_ENABLE, 0);
	exercise->work->in_user_space(2 * exercise->attr.sample_period);
	exercise_control(exercise, fd, PERF_EVENT_IOC_DISABLE, 0);
	drain(&ring);
	exercise_read_words(exercise, fd, words, 1 + read_lost);
	exercise_result(exercise, "periods", periods_in(exercise, words[0]));
	exercise_result(exercise, "samples", ring.samples);
	exercise_result(exercise, "lost", read_lost ? words[1] : ring.lost);
}

static void lost_records(struct exercise *exercise)
{
	overfill(exercise, false);
}

static void lost_count(struct exercise *exercise)
{
	overfill(exercise, true);
}

static void refresh(struct exercise *exercise)
{
	int fd = open_sampling(exercise, exercise->amount / SAMPLES);
	AUTO_RING ring = map_ring(exercise, fd, 2);

	exercise_control(exercise, fd, PERF_EVENT_IOC_REFRESH, REFRESH_LIMIT);
	exercise_work(exercise);
	drain(&ring);
	exercise_result(exercise, "samples", ring.samples);
	exercise_result(exercise, "limit", REFRESH_LIMIT);
}

static volatile sig_atomic_t signals, signalled_fd;

static void count_signal(int number, siginfo_t *info, void *frame)
{
	(void)number;
	(void)frame;
	signals += info->si_fd == signalled_fd;
}

/* Real-time signals queue, so that none is merged with the one before. */
static void overflow_signals(struct exercise *exercise)
{
	const struct sigaction action = { .sa_sigaction = count_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	const struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = gettid() };
	int fd = open_sampling(exercise, exercise->amount / 10);
	sigset_t set;

	signals = 0;
	signalled_fd = fd;
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	exercise_check(exercise,
		       sigaction(SIGRTMIN, &action, NULL) || sigprocmask(SIG_UNBLOCK, &set, NULL) ||
			       fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, SIGRTMIN) ||
			       fcntl(fd, F_SETFL, O_ASYNC),
		       "ask for overflow signals");
	exercise_count_work(exercise, fd);
	/* The last one comes by an interrupt, which without a self-IPI is the next tick. */
	usleep(OVER_A_TICK_US);
	exercise_result(exercise, "signals", signals);
	exercise_result(exercise, "periods",
			periods_in(exercise, exercise_read(exercise, fd).value));
}

#define SAMPLES_METRIC METRIC("samples", "sample records in the ring")
#define PERIODS_METRIC METRIC("periods", "whole periods in the event's count")

const struct routine sampling_routines[] = {
	{ "sampling",
	  samples_by_period,
	  { SAMPLES_METRIC, PERIODS_METRIC, METRIC("strangers", "samples that name another thread"),
	    METRIC("lost", "samples reported as lost") } },
	{ "period",
	  change_period,
	  { METRIC("before", "samples at the first period, a hundredth of the work"),
	    METRIC("after", "samples of the same work at four times that period") } },
	{ "lost-records",
	  lost_records,
	  { SAMPLES_METRIC, PERIODS_METRIC, METRIC("lost", "the sum of the LOST records") } },
	{ "lost-count",
	  lost_count,
	  { SAMPLES_METRIC, PERIODS_METRIC, METRIC("lost", "what PERF_FORMAT_LOST reads") } },
	{ "refresh",
	  refresh,
	  { SAMPLES_METRIC,
	    METRIC("limit", "the overflows that PERF_EVENT_IOC_REFRESH allowed") } },
	{ "signals",
	  overflow_signals,
	  { METRIC("signals", "signals that named the event"), PERIODS_METRIC } },
	{ 0 },
};
