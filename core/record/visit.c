/* Walks a record's fields for printers. */
#include "machine/cpu_map.h"
#include "old_headers.h"
#include "record/layout.h"
#include "record/recording.h"

#include <string.h>

struct visitor {
	void (*visit)(void *user, const struct lm_record_value *value);
	void *user;
};

static void emit(const struct visitor *visitor, struct lm_record_value value)
{
	visitor->visit(visitor->user, &value);
}

static void number(const struct visitor *visitor, const char *name, enum lm_value_kind kind,
		   uint64_t value)
{
	emit(visitor, (struct lm_record_value){ .name = name, .kind = kind, .number = value });
}

static void number_if(const struct visitor *visitor, uint64_t present, const char *name,
		      enum lm_value_kind kind, uint64_t value)
{
	if (present)
		number(visitor, name, kind, value);
}

static void bytes(const struct visitor *visitor, const char *name, enum lm_value_kind kind,
		  const void *data, size_t size)
{
	emit(visitor,
	     (struct lm_record_value){ .name = name, .kind = kind, .bytes = { data, size } });
}

static void text(const struct visitor *visitor, const char *name, const char *string)
{
	bytes(visitor, name, LM_VALUE_TEXT, string ?: "", string ? strlen(string) : 0);
}

static void begin(const struct visitor *visitor, const char *name, enum lm_value_kind kind)
{
	number(visitor, name, kind, 0);
}

static void end(const struct visitor *visitor)
{
	number(visitor, NULL, LM_VALUE_END, 0);
}

static void visit_words(const struct visitor *visitor, const char *name, const uint64_t *words,
			size_t count)
{
	begin(visitor, name, LM_VALUE_LIST);
	for (size_t i = 0; words && i < count; i++)
		number(visitor, NULL, LM_VALUE_HEX, words[i]);
	end(visitor);
}

static void visit_read_values(const struct visitor *visitor, const struct lm_read_values *values)
{
	uint64_t format = values->format;

	begin(visitor, "read", LM_VALUE_GROUP);
	number_if(visitor, format & PERF_FORMAT_TOTAL_TIME_ENABLED, "time_enabled",
		  LM_VALUE_UNSIGNED, values->time_enabled);
	number_if(visitor, format & PERF_FORMAT_TOTAL_TIME_RUNNING, "time_running",
		  LM_VALUE_UNSIGNED, values->time_running);
	begin(visitor, "values", LM_VALUE_LIST);
	for (size_t i = 0; i < values->count; i++) {
		struct lm_read_value member = lm_read_value_at(values, i);

		begin(visitor, NULL, LM_VALUE_GROUP);
		number(visitor, "value", LM_VALUE_UNSIGNED, member.value);
		number_if(visitor, format & PERF_FORMAT_ID, "id", LM_VALUE_UNSIGNED, member.id);
		number_if(visitor, format & PERF_FORMAT_LOST, "lost", LM_VALUE_UNSIGNED,
			  member.lost);
		end(visitor);
	}
	end(visitor);
	end(visitor);
}

static void visit_branches(const struct visitor *visitor, const struct lm_sample *sample)
{
	number_if(visitor, sample->branch_hardware_index, "branch_hardware_index", LM_VALUE_SIGNED,
		  sample->branch_hardware_index);
	begin(visitor, "branches", LM_VALUE_LIST);
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct perf_branch_entry *branch = &sample->branches[i];

		begin(visitor, NULL, LM_VALUE_GROUP);
		number(visitor, "from", LM_VALUE_HEX, branch->from);
		number(visitor, "to", LM_VALUE_HEX, branch->to);
		number(visitor, "mispredicted", LM_VALUE_UNSIGNED, branch->mispred);
		number(visitor, "cycles", LM_VALUE_UNSIGNED, branch->cycles);
		number_if(visitor, branch->type, "kind", LM_VALUE_UNSIGNED, branch->type);
		if (sample->branch_counters)
			number(visitor, "counters", LM_VALUE_HEX, sample->branch_counters[i]);
		end(visitor);
	}
	end(visitor);
}

static void visit_registers(const struct visitor *visitor, const char *name,
			    const struct lm_registers *registers)
{
	begin(visitor, name, LM_VALUE_GROUP);
	number(visitor, "abi", LM_VALUE_UNSIGNED, registers->abi);
	number(visitor, "mask", LM_VALUE_HEX, registers->mask);
	visit_words(visitor, "values", registers->values, __builtin_popcountll(registers->mask));
	end(visitor);
}

static void visit_sample_arrays(const struct visitor *visitor, uint64_t type,
				const struct lm_sample *sample)
{
	if (type & PERF_SAMPLE_READ)
		visit_read_values(visitor, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN)
		visit_words(visitor, "callchain", sample->callchain, sample->callchain_count);
	if (type & PERF_SAMPLE_RAW)
		bytes(visitor, "raw", LM_VALUE_BYTES, sample->raw.data, sample->raw.size);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		visit_branches(visitor, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		visit_registers(visitor, "user_registers", &sample->user_registers);
	if (type & PERF_SAMPLE_REGS_INTR)
		visit_registers(visitor, "interrupt_registers", &sample->interrupt_registers);
}

static void visit_sample(const struct visitor *visitor, uint64_t type,
			 const struct lm_sample *sample)
{
#define FIELD(bits, name, kind, value) \
	number_if(visitor, type &(PERF_SAMPLE_##bits), name, LM_VALUE_##kind, value)
	FIELD(TIME, "time", UNSIGNED, sample->time);
	FIELD(TID, "pid", SIGNED, sample->pid);
	FIELD(TID, "tid", SIGNED, sample->tid);
	FIELD(CPU, "cpu", SIGNED, sample->cpu);
	FIELD(IP, "ip", HEX, sample->ip);
	FIELD(ADDR, "address", HEX, sample->address);
	FIELD(ID | PERF_SAMPLE_IDENTIFIER, "id", UNSIGNED, sample->id);
	FIELD(STREAM_ID, "stream_id", UNSIGNED, sample->stream_id);
	FIELD(PERIOD, "period", UNSIGNED, sample->period);
	FIELD(WEIGHT_TYPE, "weight", UNSIGNED, sample->weight);
	FIELD(WEIGHT_STRUCT, "weight2", UNSIGNED, sample->weight2);
	FIELD(WEIGHT_STRUCT, "weight3", UNSIGNED, sample->weight3);
	FIELD(DATA_SRC, "data_source", HEX, sample->data_source);
	FIELD(TRANSACTION, "transaction", HEX, sample->transaction);
	FIELD(PHYS_ADDR, "physical_address", HEX, sample->physical_address);
	FIELD(CGROUP, "cgroup", UNSIGNED, sample->cgroup);
	FIELD(DATA_PAGE_SIZE, "data_page_size", UNSIGNED, sample->data_page_size);
	FIELD(CODE_PAGE_SIZE, "code_page_size", UNSIGNED, sample->code_page_size);
	FIELD(STACK_USER, "user_stack_size", UNSIGNED, sample->user_stack.size);
	FIELD(STACK_USER, "user_stack_used", UNSIGNED, sample->user_stack_used);
	FIELD(AUX, "aux_size", UNSIGNED, sample->aux.size);
#undef FIELD
	visit_sample_arrays(visitor, type, sample);
}

static void visit_sample_id(const struct visitor *visitor, uint64_t type,
			    const struct lm_sample_id *id)
{
	begin(visitor, "sample_id", LM_VALUE_GROUP);
	number_if(visitor, type & PERF_SAMPLE_TID, "pid", LM_VALUE_SIGNED, id->pid);
	number_if(visitor, type & PERF_SAMPLE_TID, "tid", LM_VALUE_SIGNED, id->tid);
	number_if(visitor, type & PERF_SAMPLE_CPU, "cpu", LM_VALUE_SIGNED, id->cpu);
	number_if(visitor, type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER), "id",
		  LM_VALUE_UNSIGNED, id->id);
	number_if(visitor, type & PERF_SAMPLE_STREAM_ID, "stream_id", LM_VALUE_UNSIGNED,
		  id->stream_id);
	end(visitor);
}

static void visit_number(const struct visitor *visitor, const struct lm_wire_field *field,
			 const void *member)
{
	struct lm_record_value value = { .name = field->name, .kind = field->kind };

	if (field->kind == LM_VALUE_REAL)
		value.real = *(const double *)member;
	else if (field->size == sizeof(uint64_t))
		value.number = *(const uint64_t *)member;
	else if (field->size == sizeof(uint32_t) && field->kind == LM_VALUE_SIGNED)
		value.number = *(const int32_t *)member;
	else if (field->size == sizeof(uint32_t))
		value.number = *(const uint32_t *)member;
	else if (field->size == sizeof(uint16_t))
		value.number = *(const uint16_t *)member;
	else
		value.number = *(const uint8_t *)member;
	emit(visitor, value);
}

static void visit_cpus(const struct visitor *visitor, const struct lm_cpu_map_record *body)
{
	AUTO(lm_cpu_map) *cpus = NULL;
	AUTOFREE char *list = lm_record_cpus(body, &cpus, NULL) ? NULL : lm_cpu_map_text(cpus);

	text(visitor, "cpus", list ?: "?");
}

static void visit_element(const struct visitor *visitor, const struct lm_wire_field *parts,
			  const char *element)
{
	if (parts->name)
		begin(visitor, NULL, LM_VALUE_GROUP);
	for (const struct lm_wire_field *part = parts; part->form; part++) {
		const char *member = element + part->offset;

		if (part->form == LM_WIRE_CHARACTERS)
			bytes(visitor, part->name, LM_VALUE_TEXT, member,
			      strnlen(member, part->size));
		else
			visit_number(visitor, part, member);
	}
	if (parts->name)
		end(visitor);
}

static void visit_field(const struct visitor *visitor, const struct lm_wire_field *field,
			const void *member)
{
	const struct lm_build_id *build_id = member;
	struct lm_wire_array array;

	switch (field->form) {
	case LM_WIRE_NUMBER:
		visit_number(visitor, field, member);
		break;
	case LM_WIRE_STRING:
		text(visitor, field->name, *(const char *const *)member);
		break;
	case LM_WIRE_BUILD_ID:
		bytes(visitor, field->name, LM_VALUE_BYTES, build_id->bytes, build_id->size);
		break;
	case LM_WIRE_READ_VALUES:
		visit_read_values(visitor, member);
		break;
	case LM_WIRE_CPU_MAP:
		visit_cpus(visitor, member);
		break;
	case LM_WIRE_ARRAY:
	case LM_WIRE_REST:
		memcpy(&array, member, sizeof(array));
		begin(visitor, field->name, LM_VALUE_LIST);
		for (size_t i = 0; i < array.count; i++)
			visit_element(visitor, field->element,
				      (const char *)array.elements + i * field->size);
		end(visitor);
		break;
	default:
		break;
	}
}

/* What `misc` says: the privilege level, and bits whose meaning depends on the type. */
static void visit_misc(const struct visitor *visitor, const struct lm_record *record)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		NULL, "kernel", "user", "hypervisor", "guest-kernel", "guest-user"
	};
	static const struct {
		uint32_t types; /* a bit for each */
		uint16_t bit;
		const char *name;
	} flags[] = {
#define MAPS (1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_MMAP2)
#define SWITCHES (1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE)
		{ MAPS, PERF_RECORD_MISC_MMAP_DATA, "data" },
		{ MAPS, PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT, "truncated" },
		{ SWITCHES, PERF_RECORD_MISC_SWITCH_OUT, "out" },
		{ SWITCHES, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, "preempted" },
		{ 1 << PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, "exec" },
		{ 1 << PERF_RECORD_SAMPLE, PERF_RECORD_MISC_EXACT_IP, "exact_ip" },
	};
	const char *mode = modes[record->misc & PERF_RECORD_MISC_CPUMODE_MASK];

	if (record->type >= 32)
		return;
	if (mode)
		text(visitor, "mode", mode);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].types >> record->type & 1 && record->misc & flags[i].bit)
			number(visitor, flags[i].name, LM_VALUE_UNSIGNED, 1);
}

void lm_record_visit(const struct lm_record *record,
		     void (*visit)(void *user, const struct lm_record_value *value), void *user)
{
	const struct lm_record_layout *layout = lm_record_layout(record->type);
	const struct lm_event_plan *plan = lm_event_plan(record->event);
	const struct visitor visitor = { visit, user };
	uint64_t trailer = 0;

	if (plan && record->type == PERF_RECORD_SAMPLE) {
		text(&visitor, "event", plan->event.name);
		visit_misc(&visitor, record);
		visit_sample(&visitor, plan->sample_type, &record->sample);
		return;
	}
	if (plan && layout && plan->trailer_size && record->type < LM_RECORD_ATTR)
		trailer = plan->sample_type;
	number_if(&visitor, trailer & PERF_SAMPLE_TIME, "time", LM_VALUE_UNSIGNED,
		  record->sample_id.time);
	if (layout && layout->fields) {
		for (const struct lm_wire_field *field = layout->fields; field->form; field++)
			if (lm_wire_field_is_present(field, record))
				visit_field(&visitor, field, (const char *)record + field->offset);
	} else {
		number(&visitor, "size", LM_VALUE_UNSIGNED, record->size);
	}
	visit_misc(&visitor, record);
	if (trailer)
		visit_sample_id(&visitor, trailer, &record->sample_id);
}
