/* The AUX area and address filters, over a PMU that traces the numbers that it is sent. */
#include "checks/model.h"

#define RING_PAGES 16

struct trace {
	int fd;
	struct ring ring;
	const volatile uint64_t *numbers;
	long capacity; /* in numbers */
};

static long try_map_aux(struct ring *ring, size_t first_page, size_t pages, int protection)
{
	ring->page->aux_offset = first_page * page_size;
	ring->page->aux_size = pages * page_size;
	return try_mmap(ring->fd, pages, protection, MAP_SHARED, first_page);
}

static struct trace start_trace(struct perf_event_attr attr, int protection)
{
	struct trace trace = { .capacity = (long)(2 * page_size / 8) };

	attr.disabled = 1;
	trace.fd = open_event(attr, .cpu = home_cpu);
	trace.ring = map_pages(trace.fd, RING_PAGES, READ_WRITE);
	trace.numbers = (void *)granted(try_map_aux(&trace.ring, 1 + RING_PAGES, 2, protection));
	enable(trace.fd);
	return trace;
}

static long traced(const struct trace *trace)
{
	return (long)(trace->ring.page->aux_head / 8);
}

/* Linux 6.12 starts a sibling of another PMU only when the whole group is next scheduled. */
static void enable_sibling(const struct trace *trace, int sibling)
{
	disable(trace->fd);
	enable(sibling);
	enable(trace->fd);
}

CHECK(model_aux_area, MANUAL,
      "A trace starts with ITRACE_START, and each AUX record says where its new data lies",
      .needs = ROOT)
{
	struct trace trace = start_trace(
		MODEL_TRACE(.sample_id_all = 1, .sample_type = PERF_SAMPLE_TID), READ_WRITE);
	const struct record *record = take(&trace.ring, PERF_RECORD_ITRACE_START);

	expect_eq(record->ids->pid, getpid());
	expect_eq(record->ids->tid, gettid());
	pulse_from(100, 3);
	expect_eq(traced(&trace), 3);
	for (int i = 0; i < 3; i++) {
		record = take(&trace.ring, PERF_RECORD_AUX);
		expect_eq(record->aux->offset, 8 * i);
		expect_eq(record->aux->size, 8);
		expect_eq(record->aux->flags, 0);
		expect_eq(record->tid, gettid());
		expect_eq(trace.numbers[i], 100 + i);
	}
	MUST(munmap((void *)trace.numbers, 2 * page_size));
	pulse(1);
	expect(!next_record(&trace.ring));
}

CHECK(model_aux_full, MANUAL,
      "A full AUX area keeps its data and reports TRUNCATED, until aux_tail makes room",
      .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(), READ_WRITE);

	pulse(trace.capacity - 1);
	expect_eq(drain(&trace.ring, PERF_RECORD_AUX), trace.capacity - 1);
	pulse_from(7777, 1);
	expect_eq(take(&trace.ring, PERF_RECORD_AUX)->aux->flags, PERF_AUX_FLAG_TRUNCATED);
	expect_eq(traced(&trace), trace.capacity - 1);
	expect_eq(trace.numbers[trace.capacity - 2], trace.capacity - 1);
	trace.ring.page->aux_tail = 8 * 10;
	disable(trace.fd);
	enable(trace.fd);
	pulse_from(8888, 2);
	expect_eq(trace.numbers[0], 8889);
	expect_eq(trace.numbers[1], 2);
}

CHECK(model_aux_watermark, MANUAL,
      "The reader is woken after aux_watermark bytes, those that the PMU skipped included",
      .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(.config = 1, .aux_watermark = 40), READ_WRITE);

	pulse(2);
	expect_eq(poll_now(trace.fd), 0);
	pulse(1);
	expect(poll_soon(trace.fd) & POLLIN);
	pulse(1);
	expect_eq(poll_now(trace.fd), 0);
	pulse(1);
	expect(poll_soon(trace.fd) & POLLIN);
	expect_eq(traced(&trace), 10);
	expect_eq(trace.numbers[2], 0);
	expect_eq(trace.numbers[3], 2);
}

CHECK(model_aux_sample, HEADER,
      "A read-only AUX area is overwritten, and PERF_SAMPLE_AUX holds its newest bytes",
      .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(), PROT_READ);
	struct perf_event_attr attr =
		SAMPLED(PERF_SAMPLE_AUX, .aux_sample_size = 32, .disabled = 1);
	int sampler = open_event(attr, .cpu = home_cpu, .group = trace.fd);
	struct ring samples = map_ring(sampler);
	const struct record *sample;

	pulse(trace.capacity + 2);
	expect_eq(trace.numbers[1], trace.capacity + 2);
	expect_eq(find(&trace.ring, PERF_RECORD_AUX)->aux->flags, PERF_AUX_FLAG_OVERWRITE);
	enable_sibling(&trace, sampler);
	hit(1);
	sample = take_sample(&samples);
	expect_eq(sample->aux_size, 32);
	for (int i = 0; i < 4; i++)
		expect_eq(sample->aux_data[i], trace.capacity - 1 + i);
	expect_error(try_open(attr), EINVAL);
}

CHECK(model_aux_mapping, MANUAL,
      "The AUX area is a power of two of pages after the ring, where the mapped page says",
      .needs = ROOT)
{
	int fd = open_event(MODEL_TRACE(.disabled = 1));
	struct ring ring, software = map_pages(open_event(DUMMY()), 1, READ_WRITE);

	expect_error(try_mmap(fd, 2, READ_WRITE, MAP_SHARED, 2), EINVAL);
	ring = map_pages(fd, 1, READ_WRITE);
	expect_error(try_map_aux(&software, 2, 2, READ_WRITE), EOPNOTSUPP);
	expect_error(try_map_aux(&ring, 1, 2, READ_WRITE), EINVAL);
	expect_error(try_map_aux(&ring, 2, 3, READ_WRITE), EINVAL);
	granted(try_map_aux(&ring, 2, 2, READ_WRITE));
	expect_error(try_mmap(fd, 2, READ_WRITE, MAP_SHARED, 3), EINVAL);
	expect_error(try_mmap(fd, 4, READ_WRITE, MAP_SHARED, 2), EINVAL);
	expect_error(try_map_aux(&ring, 4, 2, READ_WRITE), EINVAL);
	expect_error(try_map_aux(&ring, 2, 4, READ_WRITE), EINVAL);
	enable(fd);
	pulse_from(42, 1);
	expect_eq(*(uint64_t *)granted(try_map_aux(&ring, 2, 2, READ_WRITE)), 42);
}

CHECK(model_aux_output, HEADER,
      "With attr.aux_output an event writes to the AUX area of its leader, which must have one",
      .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(), READ_WRITE);
	struct target group = TARGET(.cpu = home_cpu, .group = trace.fd);
	struct perf_event_attr attr =
		MODEL_CORE(.aux_output = 1, .sample_period = 2, .disabled = 1);
	int fd = open_on(attr, group);
	struct ring ring = map_ring(fd);

	enable_sibling(&trace, fd);
	expect_eq(*(uint64_t *)take(&ring, PERF_RECORD_AUX_OUTPUT_HW_ID)->body, 0);
	pulse(4);
	expect_eq(traced(&trace), 4 + 2);
	expect_eq(drain(&ring, PERF_RECORD_SAMPLE), 0);
	expect_error(try_open(attr), EINVAL);
	expect_error(try_open(attr, .group = open_event(MODEL_CORE())), EINVAL);
	expect_error(try_open_on(DUMMY(.aux_output = 1), group), EOPNOTSUPP);
}

/* attr.aux_action, which older headers lack, follows aux_sample_size. */
static struct perf_event_attr with_aux_action(struct perf_event_attr attr, uint32_t action)
{
	memcpy((char *)&attr + offsetof(struct perf_event_attr, aux_sample_size) + 4, &action, 4);
	return attr;
}

CHECK(model_aux_pause, HEADER,
      "The overflow of a sibling with aux_pause or aux_resume pauses or resumes the trace",
      .needs = ROOT)
{
	enum {
		START_PAUSED = 1,
		PAUSE = 2,
		RESUME = 4
	};
	struct trace trace = start_trace(with_aux_action(MODEL_TRACE(), START_PAUSED), READ_WRITE);
	struct target group = TARGET(.cpu = home_cpu, .group = trace.fd);
	int resume = open_on(with_aux_action(SAMPLED(0, .disabled = 1), RESUME), group);
	int pause = open_on(with_aux_action(SAMPLED(0, .disabled = 1), PAUSE), group);

	pulse(1);
	enable_sibling(&trace, resume);
	hit(1);
	disable(resume);
	pulse(2);
	enable_sibling(&trace, pause);
	hit(1);
	pulse(4);
	expect_eq(traced(&trace), 2);
	expect_error(try_open_on(with_aux_action(SAMPLED(0), PAUSE | RESUME), group), EINVAL);
	expect_error(try_open(with_aux_action(SAMPLED(0), START_PAUSED)), EOPNOTSUPP);
}

CHECK(model_one_tracer, PRACTICE,
      "An exclusive PMU refuses a second event that could run at the same time",
      .needs = DISPOSABLE)
{
	int fd = open_event(MODEL_TRACE(), .cpu = 0);

	expect_error(try_open(MODEL_TRACE()), EBUSY);
	expect_error(try_open(MODEL_TRACE(), .pid = -1, .cpu = 0), EBUSY);
	close_event(open_event(MODEL_TRACE(), .cpu = 1));
	close_event(fd);
	fd = open_event(MODEL_TRACE(), .pid = -1, .cpu = 0);
	expect_error(try_open(MODEL_TRACE()), EBUSY);
	close_event(fd);
	open_event(MODEL_TRACE());
}

static long try_filter(int fd, const char *filter)
{
	return logged(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter),
		      "ioctl(%d, PERF_EVENT_IOC_SET_FILTER, \"%s\")", fd, filter);
}

CHECK(model_address_filter, PRACTICE,
      "SET_FILTER gives a tracer ranges of addresses, and a bad one leaves those that it had",
      .needs = ROOT)
{
	static const char *const bad[] = { "filter",	  "filter 5", "5/5",
					   "filter stop", "bogus",    "filter 0/8@/" };
	struct trace trace = start_trace(MODEL_TRACE(), READ_WRITE);

	granted(try_filter(trace.fd, "filter 0x10/2, start 0x20/1"));
	for (size_t i = 0; i < LENGTH(bad); i++)
		expect_error(try_filter(trace.fd, bad[i]), EINVAL);
	expect_error(try_filter(trace.fd, "stop 1, stop 2, stop 3"), EOPNOTSUPP);
	expect_error(try_filter(trace.fd, "start 0@/no/such/file"), ENOENT);
	pulse(0x30);
	expect_eq(traced(&trace), 3);
	expect_eq(trace.numbers[0], 0x10);
	expect_eq(trace.numbers[2], 0x20);
	expect_text(
		text_of_file(AT_FDCWD, "/sys/bus/event_source/devices/model_trace/nr_addr_filters"),
		"2");
}

static uint64_t map_code(int file, size_t page)
{
	return MUST(mmap(NULL, page_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file,
			 (off_t)(page * page_size)));
}

CHECK(model_file_filter, PRACTICE,
      "A filter on a part of a file follows the file's mappings, present and future", .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(.mmap = 1), READ_WRITE);
	int file = (int)MUST(memfd_create("code", 0));
	uint64_t first = map_code(file, 0), second;
	char filter[80];

	snprintf(filter, sizeof(filter), "filter %zu/4@/proc/self/fd/%d", page_size - 1, file);
	granted(try_filter(trace.fd, filter));
	pulse_from(first + page_size - 3, 6);
	expect_eq(traced(&trace), 1);
	expect_eq(trace.numbers[0], first + page_size - 1);
	second = map_code(file, 1);
	map_code(file, 5);
	pulse_from(second - 2, 8);
	expect_eq(traced(&trace), 1 + 3);
	expect_eq(trace.numbers[1], second);
}

static void pulse_once(long number)
{
	pulse_from(number, 1);
}

CHECK(model_file_filter_and_exec, PRACTICE,
      "A child inherits the ranges of a filter on a file, and exec ends them", .needs = ROOT)
{
	struct trace trace = start_trace(MODEL_TRACE(.inherit = 1), READ_WRITE);
	int file = (int)MUST(memfd_create("code", 0));
	uint64_t code = map_code(file, 0);
	struct task *child;
	char filter[80];

	snprintf(filter, sizeof(filter), "filter 0/8@/proc/self/fd/%d", file);
	granted(try_filter(trace.fd, filter));
	/* An event that the child does not get keeps the kernel from swapping the two copies. */
	open_event(DUMMY());
	child = spawn(FORKED);
	run_in(child, pulse_once, (long)code);
	expect_eq(traced(&trace), 1);
	exec_in(child);
	run_in(child, pulse_once, (long)code);
	expect_eq(traced(&trace), 1);
}
