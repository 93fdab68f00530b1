#include "support/machines.h"
#include "support/scratch.h"

#include <linesman/event.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>

static struct lm_error err;

static struct lm_event_list *new_list(void)
{
	struct lm_event_list *list;

	assert_ok(lm_event_list_new(fixture_context(), &list, &err));
	return keep(list);
}

static struct lm_event_list *parse(const char *text)
{
	struct lm_event_list *list = new_list();

	assert_ok(lm_event_list_parse(list, text, &err));
	return list;
}

static const struct lm_event *one(const char *text)
{
	struct lm_event_list *list = parse(text);

	cr_assert_eq(lm_event_list_count(list), 1, "%s", text);
	return lm_event_list_at(list, 0);
}

/* "NAME@LEADER NAME@LEADER ..." */
static void assert_events(const char *text, const char *expected)
{
	struct lm_event_list *list = parse(text);
	const struct lm_event *event;
	const char *found = "";

	for (size_t i = 0; (event = lm_event_list_at(list, i)); i++)
		found = text_of("%s%s%s@%zu", found, i ? " " : "", event->name, event->leader);
	cr_assert_str_eq(found, expected);
}

static void write_pmu(const char *name, const char *type, const char *cpus_file, const char *cpus)
{
	write_pmu_file(text_of("%s/type", name), type);
	write_pmu_file(text_of("%s/format/event", name), "config:0-7");
	write_pmu_file(text_of("%s/format/umask", name), "config:8-15");
	write_pmu_file(text_of("%s/format/edge", name), "config:18");
	write_pmu_file(text_of("%s/events/walks", name), "event=8,umask=1");
	if (cpus)
		write_pmu_file(text_of("%s/%s", name, cpus_file), cpus);
}

Test(event_parse, names_become_the_kernels_encodings)
{
	static const struct {
		const char *name;
		uint32_t type;
		uint64_t config;
	} rows[] = {
		{ "cpu-cycles", PERF_TYPE_HARDWARE, 0 },
		{ " Branch-Misses\r\n", PERF_TYPE_HARDWARE, 5 },
		{ "cs", PERF_TYPE_SOFTWARE, 3 },
		{ "L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000 },
		{ "LLC-stores", PERF_TYPE_HW_CACHE, 0x102 },
		{ "l1d-prefetch-miss", PERF_TYPE_HW_CACHE, 0x10200 },
		{ "dTLB-misses", PERF_TYPE_HW_CACHE, 0x10003 },
		{ "branch-loads", PERF_TYPE_HW_CACHE, 5 },
		{ "r1a8", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/event=0xc0,umask=1,edge/", 4, 0x401c0 },
		{ "cpu/walks,umask=2/", 4, 0x208 },
		{ "cpu/event=walks/", 4, 0x108 },
		{ "cpu/r0x1a8/", 4, 0x1a8 },
		{ "cpu/instructions/", PERF_TYPE_HARDWARE, 1 },
		{ "walks/edge/", 4, 0x40108 },
	};

	write_pmu("cpu", "4", NULL, NULL);
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		const struct perf_event_attr *attr = one(rows[i].name)->attr;

		cr_expect(attr->type == rows[i].type && attr->config == rows[i].config,
			  "%s is %u/%llx", rows[i].name, attr->type, attr->config);
	}
}

Test(event_parse, modifiers_exclude_what_they_do_not_name)
{
	const struct perf_event_attr *attr = one("cycles:uppDG")->attr;
	struct lm_event_list *group = parse("{cs,faults:k}:uD");

	cr_assert(!attr->exclude_user && attr->exclude_kernel && attr->exclude_hv &&
		  attr->precise_ip == 2 && attr->pinned && attr->exclude_host &&
		  !attr->exclude_guest);
	cr_assert(lm_event_list_at(group, 0)->attr->exclude_kernel &&
		  lm_event_list_at(group, 0)->attr->pinned);
	attr = lm_event_list_at(group, 1)->attr;
	cr_assert(!attr->exclude_kernel && !attr->exclude_user && attr->exclude_hv &&
		  !attr->pinned);
	cr_assert(one("cycles:PSW")->most_precise && !one("cycles:p")->privilege_given);
}

Test(event_parse, terms_name_an_event_and_set_its_period)
{
	const struct lm_event *event = one("faults/name='a,b/c',period=7/u");

	cr_assert_str_eq(event->name, "a,b/c");
	cr_assert(event->attr->sample_period == 7 && event->attr->exclude_kernel);
	cr_assert(one("cpu-clock/freq=99/")->attr->freq && one("task-clock")->scale == 1e-6);
}

Test(event_parse, a_defined_name_parses_as_any_other)
{
	const struct lm_event mine = {
		.name = "mine",
		.attr = &(struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = 9 },
		.unit = "ns",
	};
	struct lm_event_list *list = new_list();
	const struct lm_event *event;

	assert_ok(lm_event_list_define(list, &mine, &err) ||
		  lm_event_list_parse(list, "{cs,mine:k}", &err));
	event = lm_event_list_at(list, 1);
	cr_assert(lm_event_list_count(list) == 2 && event->leader == 0 &&
		  event->attr->config == 9 && event->attr->exclude_user &&
		  strcmp(event->unit, "ns") == 0);
}

Test(event_parse, a_watchpoints_slash_opens_no_terms)
{
	const struct perf_event_attr *attr = one("mem:0x1008/8:w:u")->attr;

	cr_assert(attr->bp_addr == 0x1008 && attr->bp_len == 8 &&
		  attr->bp_type == HW_BREAKPOINT_W && attr->exclude_kernel);
	attr = one("mem:4096:u")->attr;
	cr_assert(attr->bp_len == 4 && attr->bp_type == HW_BREAKPOINT_RW && attr->exclude_kernel);
	assert_events("mem:8/8:w,mem:16/2/name=b/,mem:32:x", "mem:8/8:w@0 b@1 mem:32:x@2");
}

Test(event_parse, a_hybrid_cpu_gets_an_event_and_a_group_for_each_kind_of_core)
{
	const struct lm_event *atom;

	write_pmu("cpu_core", "4", "cpus", "0-1");
	write_pmu("cpu_atom", "10", "cpus", "2-5");
	assert_events("cycles:u,cs", "cpu_atom/cycles/u@0 cpu_core/cycles/u@1 cs@2");
	assert_events("cs,g{r1a8,faults,cpu_core/walks/}",
		      "cs@0 cpu_atom/r1a8/@1 faults@1 cpu_core/r1a8/@3 faults@3 cpu_core/walks/@3");
	assert_events("cpu/walks/", "cpu_atom/walks/@0 cpu_core/walks/@1");
	atom = lm_event_list_at(parse("instructions"), 0);
	cr_assert(atom->attr->config == (10ULL << 32 | 1) && lm_cpu_map_count(atom->cpus) == 4 &&
		  !atom->uncore);
}

Test(event_parse, an_uncore_name_stands_for_every_instance_with_its_unit)
{
	const struct lm_event *event;

	write_pmu("uncore_imc_0", "12", "cpumask", "0");
	write_pmu("uncore_imc_1", "13", "cpumask", "0");
	write_pmu("uncore_imc_free_running_0", "14", "cpumask", "0");
	write_pmu_file("uncore_imc_0/events/walks.scale", "0.5");
	write_pmu_file("uncore_imc_0/events/walks.unit", "MiB");
	assert_events("imc/walks/", "uncore_imc_0/walks/@0 uncore_imc_1/walks/@1");
	assert_events("*running*/edge/", "uncore_imc_free_running_0/edge/@0");
	event = one("uncore_imc_0/walks/");
	cr_assert(event->uncore && event->scale == 0.5 && strcmp(event->unit, "MiB") == 0);
}

Test(event_parse, tracepoints_come_by_name_or_by_glob)
{
	scratch_file("sys/kernel/tracing/events/sched/sched_switch/id", "316\n");
	scratch_file("sys/kernel/tracing/events/sched/sched_waking/id", "319\n");
	cr_assert_eq(one("sched:sched_switch:k")->attr->config, 316);
	assert_events("sched:*:k", "sched:sched_switch:k@0 sched:sched_waking:k@1");
	cr_assert_eq(lm_event_list_parse(new_list(), "shed:*", &err), -ENOENT);
}

Test(event_parse, a_bad_list_is_explained_and_adds_nothing)
{
	static const char *const rows[][2] = {
		{ "cycels", "did you mean cycles?" },
		{ "faultz", "no such event" },
		{ "misses", "cache-misses" },
		{ "iTLB-stores", "no such event" },
		{ "cs,", "missing at the end" },
		{ "{cs,{faults}}", "nested" },
		{ "{cs", "closing brace" },
		{ "cs}", "stray brace" },
		{ "{cs}u", "follows a group" },
		{ "cs:z", "not a list of modifiers" },
		{ "cycles:pppp", "three times" },
		{ "cpu/event=1", "closing slash" },
		{ "cpu/evnt=1/", "nearest is 'event'" },
		{ "cpu/event=256/", "does not fit" },
		{ "cpu/event=-1/", "number" },
		{ "cpu/,/", "no name" },
		{ "cpv/event=1/", "nearest PMU is cpu" },
		{ "cs/umask=1/", "name, period, freq and percore" },
		{ "cpu/open,edge=1/", "needs a value for umask" },
		{ "cs/name=/", "needs a name" },
		{ "mem:zz", "no address" },
		{ "mem:8/0", "no length" },
		{ "mem:8:wx", "r, w, rw or x" },
	};
	struct lm_event_list *list;

	write_pmu("cpu", "4", NULL, NULL);
	write_pmu_file("cpu/events/open", "event=1,umask=?");
	cr_assert_eq(one("cpu/open,umask=2/")->attr->config, 0x201);
	list = parse("cs");
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		cr_assert_lt(lm_event_list_parse(list, text_of("faults,%s", rows[i][0]), &err), 0);
		assert_contains(err.message, rows[i][1]);
	}
	cr_assert_eq(lm_event_list_parse(list, text_of("%02000d", 1), &err), -EINVAL);
	cr_assert_eq(lm_event_list_count(list), 1);
}

Test(event_parse, attributes_are_named_as_they_would_be_typed)
{
	static const char *const names[] = { "cycles:upp", "LLC-load-misses", "r1a8:k",
					     "mem:0x10/8:rw", "page-faults" };
	char name[64];

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		lm_event_name(one(names[i])->attr, name, sizeof(name));
		cr_expect_str_eq(name, names[i]);
	}
}

#ifdef __x86_64__
Test(event_parse, native_names_come_from_libpfm4)
{
	const struct lm_event *event;

	setenv("LIBPFM_FORCE_PMU", "icx", 1);
	event = one("MEM_LOAD_RETIRED:L1_HIT:u");
	cr_assert((event->attr->config & 0xffff) == 0x1d1 && event->attr->exclude_kernel);
	cr_assert_eq(one("mem_load_retired.l2_hit")->attr->config & 0xffff, 0x2d1);
	cr_assert_eq(lm_event_list_parse(new_list(), "MEM_LOAD_RETIRED:L9", &err), -EINVAL);
	assert_contains(err.message, "L1_HIT");
}
#endif

Test(event_parse, slots_leads_the_topdown_metrics_in_whatever_order_they_come)
{
	write_pmu("cpu", "4", NULL, NULL);
	assert_events("{r8000,r400}", "r8000@0 r400@0");
	write_pmu_file("cpu/events/slots", "event=0,umask=4");
	write_pmu_file("cpu/events/topdown-retiring", "event=0,umask=0x80");
	assert_events("cs,{cycles,slots,topdown-retiring},faults",
		      "cs@0 slots@1 cycles@1 topdown-retiring@1 faults@4");
	assert_events("r8100,{cs,faults},slots,cycles,topdown-retiring",
		      "slots@0 r8100@0 topdown-retiring@0 cs@3 faults@3 cycles@5");
	cr_assert(lm_event_list_at(parse("{cycles,slots}:D"), 0)->attr->pinned &&
		  !lm_event_list_at(parse("{cycles,slots}:D"), 1)->attr->pinned);
	lm_event_explain(fixture_context(), one("topdown-retiring")->attr, 0, -1, -EINVAL, &err);
	assert_contains(err.message, "needs slots as its leader");
}

Test(event_parse, config3_is_set_whatever_the_kernel_headers)
{
	struct lm_event_list *copies = new_list();
	const struct perf_event_attr *attr;
	uint64_t config3;

	write_pmu("spe", "9", NULL, NULL);
	write_pmu_file("spe/format/filter", "config3:4-63");
	assert_ok(lm_event_list_add(copies, one("spe/filter=2/"), &err));
	attr = lm_event_list_at(copies, 0)->attr;
	cr_assert_geq(attr->size, 136);
	memcpy(&config3, (const char *)attr + 128, sizeof(config3));
	cr_assert_eq(config3, 0x20);
	cr_assert_eq(one("spe/event=1/")->attr->size, sizeof(*attr));
}

Test(event_parse, a_pmu_goes_by_its_alias_too)
{
	write_pmu("uncore_type_1_0", "20", NULL, NULL);
	write_pmu_file("uncore_type_1_0/alias", "uncore_iio_0");
	cr_assert(one("uncore_iio_0/event=1/")->attr->type == 20 &&
		  one("iio/event=1/")->attr->type == 20);
}

Test(event_parse, a_term_of_perfs_that_is_missing_is_refused_by_name)
{
	cr_assert_eq(lm_event_list_parse(new_list(), "cycles/call-graph=fp/", &err), -EINVAL);
	assert_contains(err.message, "lacks perf's term call-graph");
}
