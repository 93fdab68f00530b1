#include "rig/event.h"

#include "rig/task.h"

/* Fields that are 0 are left out. */
static void describe_attr(const struct perf_event_attr *attr, char *text, size_t size)
{
#define FIELD(name)               \
	{                         \
#name, attr->name \
	}
	const struct {
		const char *name;
		uint64_t value;
	} fields[] = {
		FIELD(config),
		FIELD(config1),
		FIELD(config2),
		FIELD(bp_type),
		FIELD(sample_period),
		FIELD(sample_type),
		FIELD(read_format),
		FIELD(disabled),
		FIELD(inherit),
		FIELD(pinned),
		FIELD(exclusive),
		FIELD(exclude_user),
		FIELD(exclude_kernel),
		FIELD(exclude_hv),
		FIELD(exclude_idle),
		FIELD(mmap),
		FIELD(comm),
		FIELD(freq),
		FIELD(inherit_stat),
		FIELD(enable_on_exec),
		FIELD(task),
		FIELD(watermark),
		FIELD(precise_ip),
		FIELD(mmap_data),
		FIELD(sample_id_all),
		FIELD(exclude_host),
		FIELD(exclude_guest),
		FIELD(exclude_callchain_kernel),
		FIELD(exclude_callchain_user),
		FIELD(mmap2),
		FIELD(comm_exec),
		FIELD(use_clockid),
		FIELD(context_switch),
		FIELD(write_backward),
		FIELD(namespaces),
		FIELD(ksymbol),
		FIELD(bpf_event),
		FIELD(aux_output),
		FIELD(cgroup),
		FIELD(text_poke),
		FIELD(build_id),
		FIELD(inherit_thread),
		FIELD(remove_on_exec),
		FIELD(sigtrap),
		FIELD(wakeup_events),
		FIELD(branch_sample_type),
		FIELD(sample_regs_user),
		FIELD(sample_stack_user),
		FIELD(clockid),
		FIELD(sample_regs_intr),
		FIELD(sample_max_stack),
		FIELD(aux_sample_size),
		FIELD(sig_data),
	};
#undef FIELD
	size_t length = snprintf(text, size, ".type = %u", attr->type);

	for (size_t i = 0; i < LENGTH(fields) && length < size; i++) {
		bool mask = fields[i].value > UINT32_MAX || strstr(fields[i].name, "_type") ||
			    strstr(fields[i].name, "_format") || strstr(fields[i].name, "_regs");

		if (fields[i].value)
			length += snprintf(text + length, size - length,
					   mask ? ", .%s = %#" PRIx64 : ", .%s = %" PRIu64,
					   fields[i].name, fields[i].value);
	}
}

static struct perf_event_attr opened[256];

long try_open_on(struct perf_event_attr attr, struct target target)
{
	static bool settled;
	char text[480];
	long fd;

	if (!settled && attr.type == PERF_TYPE_SOFTWARE &&
	    (attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
	     attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN)) {
		settled = true;
		settle();
	}
	describe_attr(&attr, text, sizeof(text));
	fd = syscall(SYS_perf_event_open, &attr, target.pid, target.cpu, target.group,
		     target.flags);
	if (fd >= 0 && fd < (long)LENGTH(opened))
		opened[fd] = attr;
	return logged(fd, "perf_event_open({ %s }, pid %d, cpu %d, group %d, flags %#lx)", text,
		      target.pid, target.cpu, target.group, target.flags);
}

int open_on(struct perf_event_attr attr, struct target target)
{
	return (int)granted(try_open_on(attr, target));
}

const struct perf_event_attr *attr_of(int fd)
{
	expect_in(fd, 0, LENGTH(opened) - 1);
	return &opened[fd];
}

long try_named_ioctl(int fd, unsigned long request, unsigned long argument, const char *name)
{
	return logged(ioctl(fd, request, argument), "ioctl(%d, %s, %#lx)", fd, name, argument);
}

void enable(int fd)
{
	control(fd, PERF_EVENT_IOC_ENABLE, 0);
}

void disable(int fd)
{
	control(fd, PERF_EVENT_IOC_DISABLE, 0);
}

long try_set_period(int fd, uint64_t period)
{
	return logged(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period),
		      "ioctl(%d, PERF_EVENT_IOC_PERIOD, &%" PRIu64 ")", fd, period);
}

uint64_t id_of(int fd)
{
	uint64_t id = 0;
	long result = ioctl(fd, PERF_EVENT_IOC_ID, &id);

	granted(logged(result, "ioctl(%d, PERF_EVENT_IOC_ID, [%" PRIu64 "])", fd, id));
	return id;
}

void close_event(int fd)
{
	granted(logged(close(fd), "close(%d)", fd));
}

size_t parse_reading(const uint64_t *words, size_t count, uint64_t format, struct reading *reading)
{
	bool group = format & PERF_FORMAT_GROUP;
	size_t each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	size_t needed, at = 1;

	*reading = (struct reading){ .members = group && count ? words[0] : 1 };
	expect_in(reading->members, 1, MEMBER_LIMIT);
	needed = group + __builtin_popcountll(format & TIMES) + reading->members * each;
	if (count < needed)
		fail("a reading has %zu words, and its read_format needs %zu", count, needed);
	reading->value[0] = words[0];
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		reading->enabled = words[at++];
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		reading->running = words[at++];
	for (size_t i = 0; i < reading->members; i++) {
		if (group)
			reading->value[i] = words[at++];
		if (format & PERF_FORMAT_ID)
			reading->id[i] = words[at++];
		if (format & PERF_FORMAT_LOST)
			reading->lost[i] = words[at++];
	}
	return at;
}

struct reading read_event(int fd)
{
	uint64_t words[3 + 3 * MEMBER_LIMIT];
	ssize_t size = read(fd, words, sizeof(words));
	struct reading reading;
	char text[LENGTH(words) * 22] = "";
	size_t length = 0;

	for (ssize_t i = 0; i < size / 8; i++)
		length += sprintf(text + length, "%s%" PRIu64, i ? ", " : "", words[i]);
	granted(logged(size, "read(%d, [%s])", fd, text));
	expect_eq(size, 8 * parse_reading(words, size / 8, attr_of(fd)->read_format, &reading));
	return reading;
}

uint64_t count_of(int fd)
{
	return read_event(fd).value[0];
}
