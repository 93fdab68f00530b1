#include "record/specimen.h"

#include "language.h"

const uint32_t specimen_types[] = {
	PERF_RECORD_SAMPLE,	  PERF_RECORD_MMAP,
	PERF_RECORD_MMAP2,	  PERF_RECORD_COMM,
	PERF_RECORD_FORK,	  PERF_RECORD_EXIT,
	PERF_RECORD_NAMESPACES,	  PERF_RECORD_LOST,
	PERF_RECORD_LOST_SAMPLES, PERF_RECORD_THROTTLE,
	PERF_RECORD_UNTHROTTLE,	  PERF_RECORD_READ,
	PERF_RECORD_AUX,	  PERF_RECORD_ITRACE_START,
	PERF_RECORD_SWITCH,	  PERF_RECORD_SWITCH_CPU_WIDE,
	PERF_RECORD_KSYMBOL,	  PERF_RECORD_CGROUP,
	LM_RECORD_THREAD_MAP,	  LM_RECORD_CPU_MAP,
	LM_RECORD_STAT_CONFIG,	  LM_RECORD_STAT,
	LM_RECORD_STAT_ROUND,	  LM_RECORD_EVENT_UPDATE,
	LM_RECORD_ID_INDEX,	  LM_RECORD_AUXTRACE_INFO,
	LM_RECORD_AUXTRACE,	  LM_RECORD_TIME_CONV,
	LM_RECORD_FINISHED_ROUND,
};
const size_t specimen_type_count = ARRAY_SIZE(specimen_types);

static uint64_t random_word(unsigned int *seed)
{
	uint64_t word = rand_r(seed);

	word = word << 22 ^ rand_r(seed);
	return word << 22 ^ rand_r(seed);
}

static void randomize(unsigned int *seed, void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = rand_r(seed);
}

struct perf_event_attr specimen_attr(unsigned int *seed)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .sample_period = 1000 };

	attr.sample_type = random_word(seed) & (PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1);
	attr.read_format = rand_r(seed) % (PERF_FORMAT_LOST * 2);
	attr.sample_regs_user = random_word(seed);
	attr.sample_regs_intr = rand_r(seed) % 16;
	attr.branch_sample_type = rand_r(seed) % (1 << 20);
	attr.sample_id_all = rand_r(seed) % 4 != 0;
	return attr;
}

static void make_read_values(struct specimen *specimen, const struct lm_record_event *event,
			     struct lm_read_values *values)
{
	bool group = event->attr->read_format & PERF_FORMAT_GROUP;

	values->format = event->attr->read_format;
	values->count = group ? values->count % 5 : 1;
	values->group = group ? specimen->words : NULL;
}

static void make_registers(struct specimen *specimen, uint64_t mask, struct lm_registers *registers)
{
	registers->abi %= 3;
	registers->mask = registers->abi ? mask : 0;
	registers->values = registers->abi ? specimen->words + registers->abi : NULL;
}

static void make_sample(struct specimen *specimen, const struct lm_record_event *event)
{
	struct lm_sample *sample = &specimen->record.sample;
	const uint64_t *words = specimen->words;

	sample->event = event;
	sample->misc = specimen->record.misc;
	sample->id = event->id_count ? event->ids[0] : sample->id;
	sample->weight >>= event->attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? 32 : 0;
	make_read_values(specimen, event, &sample->read);
	sample->callchain_count %= 9;
	sample->callchain = words + 1;
	sample->raw = (struct lm_bytes){ words + 2, sample->raw.size % 5 * 8 + 4 };
	sample->branch_count %= 5;
	sample->branches = (const void *)(words + 3);
	sample->branch_counters = event->attr->branch_sample_type >> 19 ? words + 4 : NULL;
	if (!(event->attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX))
		sample->branch_hardware_index = 0;
	make_registers(specimen, event->attr->sample_regs_user, &sample->user_registers);
	make_registers(specimen, event->attr->sample_regs_intr, &sample->interrupt_registers);
	sample->user_stack = (struct lm_bytes){ words + 5, sample->user_stack.size % 4 * 8 };
	sample->user_stack_used %= sample->user_stack.size + 1;
	sample->aux = (struct lm_bytes){ words + 6, sample->aux.size % 4 * 8 };
}

/* Sparse, dense or unbroken, so that each of the three forms is the smallest for some. */
static struct lm_cpu_map_record make_cpus(struct specimen *specimen)
{
	static const int widest_gaps[] = { 1, 2, 100 };
	int gap = widest_gaps[rand_r(&specimen->seed) % 3], cpu = rand_r(&specimen->seed) % 8 - 1;

	lm_cpu_map_free(specimen->cpus);
	lm_cpu_map_new(&specimen->cpus, NULL);
	for (int left = rand_r(&specimen->seed) % 40; left; left--) {
		lm_cpu_map_add(specimen->cpus, (struct lm_cpu){ cpu }, NULL);
		cpu += 1 + rand_r(&specimen->seed) % gap;
	}
	return (struct lm_cpu_map_record){ .map = specimen->cpus };
}

static void make_tool_body(struct specimen *specimen, struct lm_record *record)
{
	const void *words = specimen->words;
	uint64_t count = rand_r(&specimen->seed) % 6;

	if (record->type == LM_RECORD_THREAD_MAP) {
		record->thread_map = (struct lm_thread_map_record){ count, words };
	} else if (record->type == LM_RECORD_CPU_MAP) {
		record->cpu_map = make_cpus(specimen);
	} else if (record->type == LM_RECORD_STAT_CONFIG) {
		record->stat_config = (struct lm_stat_config_record){ count, words };
	} else if (record->type == LM_RECORD_ID_INDEX) {
		record->id_index = (struct lm_id_index_record){ count, words };
	} else if (record->type == LM_RECORD_AUXTRACE_INFO) {
		record->auxtrace_info = (struct lm_auxtrace_info_record){ 4, count, words };
	} else if (record->type == LM_RECORD_AUXTRACE) {
		record->auxtrace.payload = (struct lm_bytes){ words, count * 8 };
	} else if (record->type == LM_RECORD_EVENT_UPDATE) {
		record->event_update =
			(struct lm_event_update_record){ count % 4, 2, specimen->text, 0.125,
							 make_cpus(specimen) };
	}
}

const struct lm_record *specimen_make(struct specimen *specimen, uint32_t type,
				      const struct lm_record_event *event)
{
	struct lm_record *record = &specimen->record;

	randomize(&specimen->seed, specimen->words, sizeof(specimen->words));
	randomize(&specimen->seed, specimen->text, sizeof(specimen->text));
	specimen->text[rand_r(&specimen->seed) % sizeof(specimen->text)] = '\0';
	randomize(&specimen->seed, record, sizeof(*record));
	record->type = type;
	record->bytes = NULL;
	record->event = type < LM_RECORD_ATTR ? event : NULL;
	record->sample_id.id = event->id_count ? event->ids[0] : record->sample_id.id;
	if (type == PERF_RECORD_SAMPLE) {
		make_sample(specimen, event);
	} else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) {
		record->mmap.path = specimen->text;
		record->mmap.build_id.size %= LM_BUILD_ID_LIMIT + 1;
	} else if (type == PERF_RECORD_COMM) {
		record->comm.name = specimen->text;
	} else if (type == PERF_RECORD_NAMESPACES) {
		record->namespaces.count %= 9;
		record->namespaces.links = (const void *)specimen->words;
	} else if (type == PERF_RECORD_READ) {
		make_read_values(specimen, event, &record->read.values);
	} else if (type == PERF_RECORD_KSYMBOL) {
		record->ksymbol.name = specimen->text;
	} else if (type == PERF_RECORD_CGROUP) {
		record->cgroup.path = specimen->text;
	} else {
		make_tool_body(specimen, record);
	}
	return record;
}

void specimen_release(struct specimen *specimen)
{
	lm_cpu_map_free(TAKE(specimen->cpus));
}

static struct lm_topology *make_topology(void)
{
	static const char *const lists[] = { "0-1", "2,5" };
	struct lm_topology *topology;

	lm_topology_new(&topology, NULL);
	for (int node = 0; node < 2; node++) {
		struct lm_memory_range range = { (1ULL + 2 * node) << 30, (2ULL + 3 * node) << 30,
						 2 * node };
		struct lm_cpu_map *cpus;

		lm_cpu_map_parse(lists[node], &cpus, NULL);
		for (int i = 0; i < 2; i++)
			lm_topology_add_cpu(topology, lm_cpu_map_at(cpus, i), 7 + i, 0, node, NULL);
		lm_topology_add_node(topology,
				     &(struct lm_node){ 2 * node, cpus, 1 << 30, 1 << 20 }, NULL);
		lm_topology_add_cache(
			topology, &(struct lm_cache){ 1, "Data", 32768, 128, 64, 4, cpus }, NULL);
		lm_topology_add_memory(topology, &range, NULL);
		lm_cpu_map_free(cpus);
	}
	return topology;
}

struct lm_recording *specimen_recording(unsigned int seed)
{
	static const struct lm_recorded_binary binary = {
		"/bin/a b", { 3, { 1, 2, 3 } }, -1, PERF_RECORD_MISC_USER
	};
	struct lm_recording *recording;

	lm_recording_new(&recording, NULL);
	for (uint64_t id = 1; id <= 2; id++) {
		struct perf_event_attr attr = specimen_attr(&seed);
		const struct lm_record_event *event;

		attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_TID;
		attr.sample_id_all = 1;
		lm_recording_add_event(recording, &attr, id == 1 ? "first" : "second", &event,
				       NULL);
		lm_recording_add_id(recording, event, id, NULL);
	}
	lm_recording_set_text(recording, LM_RECORDING_HOSTNAME, "specimen", NULL);
	lm_recording_set_text(recording, LM_RECORDING_ARCHITECTURE, "x86_64", NULL);
	lm_recording_set_command_line(recording, (char *[]){ "make", "", "it so", NULL }, NULL);
	lm_recording_take_topology(recording, make_topology());
	lm_recording_add_binary(recording, &binary, NULL);
	lm_recording_add_pmu(recording, 4, "cpu", NULL);
	return recording;
}

int specimen_write(const char *path, unsigned int seed, bool pipe_mode)
{
	LM_OPTIONS(lm_writer_options, options, .pipe_mode = pipe_mode);
	struct lm_recording *recording = specimen_recording(seed);
	struct specimen specimen = { .seed = seed };
	struct lm_writer *writer = NULL;
	int ret = lm_writer_open(path, recording, &options, &writer, NULL);

	for (size_t i = 0; !ret && i < specimen_type_count; i++)
		ret = lm_sink_deliver(lm_writer_sink(writer),
				      specimen_make(&specimen, specimen_types[i],
						    lm_recording_event_at(recording, i % 2)),
				      NULL);
	ret = ret ?: lm_writer_finish(writer, NULL);
	lm_writer_free(writer);
	lm_recording_free(recording);
	specimen_release(&specimen);
	return ret;
}
