#include "symbol/examined.h"

#include <errno.h>
#include <string.h>

/* The recording's kernel was loaded this much higher than the fixture's. */
#define SLIDE 0x200000
#define TEXT 0xffffffff81000000

static struct lm_recording *recording;

static void set_up(void)
{
	static const uint32_t notes[] = { 4, 0, 1, 0x6e6558, 4, 4, 3, 0, 0x77777777 };
	char bytes[sizeof(notes)];

	memcpy(bytes, notes, sizeof(notes));
	memcpy(bytes + 7 * sizeof(uint32_t), "GNU", 4);
	scratch_bytes("sys/kernel/notes", bytes, sizeof(bytes));
	scratch_file("proc/sys/kernel/osrelease", "6.1.0\n");
	scratch_file("proc/modules", "snd_pcm 8192 0 - Live 0xffffffffc0000000\n");
	scratch_file("proc/kallsyms", "0000000000001000 A percpu_thing\n"
				      "ffffffff81000000 T _text\n"
				      "ffffffff81000100 T __x64_sys_getpid\n"
				      "ffffffff81000100 t __do_sys_getpid\n"
				      "ffffffff81000200 T schedule\n"
				      "ffffffff82000000 D jiffies\n"
				      "ffffffffc0000040 t snd_open\t[snd_pcm]\n");
	cr_assert(lm_recording_new(&recording, NULL) == 0 &&
		  lm_recording_set_text(recording, LM_RECORDING_KERNEL_RELEASE, "6.1.0", NULL) ==
			  0);
}

static void tear_down(void)
{
	lm_recording_free(recording);
}

TestSuite(symbol_kernel, .init = set_up, .fini = tear_down);

static void map(struct lm_resolver *resolver, const char *path, uint64_t start, uint64_t length,
		uint64_t offset)
{
	replay(resolver, (struct lm_record){ .type = PERF_RECORD_MMAP,
					     .misc = PERF_RECORD_MISC_KERNEL,
					     .mmap = { -1, .start = start, .length = length,
						       .file_offset = offset, .path = path } });
}

static struct lm_resolver *recorded_kernel(struct lm_resolver_options options)
{
	struct lm_resolver *resolver;

	options.size = sizeof(options);
	options.recording = recording;
	resolver = test_resolver(fixture_context(), &options);
	map(resolver, "[kernel.kallsyms]_text", TEXT + SLIDE, 0x2000000, TEXT + SLIDE);
	return resolver;
}

static const char *name_at(struct lm_resolver *resolver, uint64_t address)
{
	const struct lm_mapping *mapping =
		lm_resolver_find(resolver, PERF_RECORD_MISC_KERNEL, 5, address);
	const struct lm_symbol *symbol = lm_resolver_symbol(resolver, mapping, address);

	return symbol ? text_of("%s+%d %s", symbol->name, (int)(address - symbol->start),
				symbol->object)
		      : "?";
}

Test(symbol_kernel, a_module_that_was_rebuilt_gives_no_names)
{
	uint32_t note[] = { 4, 4, 3, 0, 0x11111111 };

	memcpy(&note[3], "GNU", 4);
	for (int build = 0; build < 2; build++, note[4]++) {
		struct lm_resolver *resolver;

		scratch_bytes("sys/module/snd_pcm/notes/.note.gnu.build-id", note, sizeof(note));
		resolver = recorded_kernel((struct lm_resolver_options){
			.live = !build, .identify_in = build ? NULL : recording });
		map(resolver, "[snd_pcm]", 0xffffffffc0000000, 0x2000, 0);
		cr_assert_str_eq(name_at(resolver, 0xffffffffc0000040),
				 build ? "?" : "snd_open+0 [snd_pcm]");
	}
	assert_contains(warnings_heard(), "no names for the module [snd_pcm]");
}

static void expect_build_id(uint8_t byte)
{
	struct lm_recorded_binary kernel = {
		"[kernel.kallsyms]", { 20, { byte, byte, byte, byte } }, -1, PERF_RECORD_MISC_KERNEL
	};

	cr_assert_eq(lm_recording_add_binary(recording, &kernel, NULL), 0);
}

Test(symbol_kernel, kallsyms_from_another_boot_is_relocated)
{
	struct lm_resolver *resolver = recorded_kernel((struct lm_resolver_options){});
	uint64_t address;

	expect_build_id(0x77);
	map(resolver, "/lib/modules/6.1.0/snd-pcm.ko.xz", 0xffffffffc0100000, 8192, 0);
	map(resolver, "[unloaded]", 0xffffffffc0000000, 8192, 0);
	map(resolver, "__entry_SYSCALL_64_trampoline", 0xfffffe0000006000, 4096, TEXT + SLIDE);
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x1ff),
			 "__do_sys_getpid+255 [kernel.kallsyms]");
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x1000004),
			 "jiffies+4 [kernel.kallsyms]");
	cr_assert_str_eq(name_at(resolver, 0xfffffe0000006201), "schedule+1 [kernel.kallsyms]");
	cr_assert_str_eq(name_at(resolver, 0xffffffffc0100042), "snd_open+2 [snd_pcm]");
	cr_assert_str_eq(name_at(resolver, 0xffffffffc0000042), "?");
	cr_assert(lm_resolver_kernel_address(resolver, "__x64_sys_getpid", &address, NULL) == 0 &&
		  address == TEXT + SLIDE + 0x100);
	cr_assert_eq(lm_resolver_kernel_address(resolver, "nonesuch", &address, NULL), -ENOENT);
	cr_assert_str_empty(warnings_heard());
}

Test(symbol_kernel, another_kernels_recording_gets_no_names_from_ours)
{
	struct lm_resolver *resolver = recorded_kernel((struct lm_resolver_options){});
	uint64_t address;

	expect_build_id(0x11);
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x200), "?");
	cr_assert_eq(lm_resolver_kernel_address(resolver, "schedule", &address, NULL), -ENODATA);
	assert_contains(warnings_heard(), "not from the kernel that runs here");
	resolver = recorded_kernel(
		(struct lm_resolver_options){ .kallsyms = scratch_path("proc/kallsyms") });
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x200), "schedule+0 [kernel.kallsyms]");
}

Test(symbol_kernel, without_a_build_id_the_release_decides)
{
	cr_assert_str_neq(name_at(recorded_kernel((struct lm_resolver_options){}), TEXT + SLIDE),
			  "?");
	scratch_file("proc/sys/kernel/osrelease", "6.2.0\n");
	cr_assert_str_eq(name_at(recorded_kernel((struct lm_resolver_options){}), TEXT + SLIDE),
			 "?");
}

Test(symbol_kernel, data_is_not_named_after_the_end_of_what_lies_before_it)
{
	struct lm_resolver *resolver = recorded_kernel((struct lm_resolver_options){});

	scratch_file("proc/kallsyms", "ffffffff81000000 T _text\n"
				      "ffffffff81000100 T __stop_tty\n"
				      "ffffffff81001000 T _etext\n"
				      "ffffffff81002000 D jiffies\n"
				      "ffffffff81002000 D __stop___param\n"
				      "ffffffff81003000 R __stop_BTF\n"
				      "ffffffff81800000 T _sinittext\n");
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x108), "__stop_tty+8 [kernel.kallsyms]");
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x1008), "?");
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x2004), "jiffies+4 [kernel.kallsyms]");
	cr_assert_str_eq(name_at(resolver, TEXT + SLIDE + 0x400000), "?");
}

Test(symbol_kernel, hidden_addresses_give_a_warning)
{
	scratch_file("proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T schedule\n");
	cr_assert_str_eq(name_at(recorded_kernel((struct lm_resolver_options){}), TEXT + SLIDE),
			 "?");
	assert_contains(warnings_heard(), "CAP_SYSLOG");
}

Test(symbol_kernel, a_bpf_program_is_named_while_it_is_loaded)
{
	struct lm_resolver *resolver = recorded_kernel((struct lm_resolver_options){});
	struct lm_record record = { .type = PERF_RECORD_KSYMBOL,
				    .ksymbol = { 0xffffffffc0200000, 64, .name = "bpf_prog_1" } };

	replay(resolver, record);
	cr_assert_str_eq(name_at(resolver, 0xffffffffc0200008), "bpf_prog_1+8 bpf_prog_1");
	record.ksymbol.flags = PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	replay(resolver, record);
	cr_assert_str_eq(name_at(resolver, 0xffffffffc0200008), "?");
}

/* Any program will do for a vmlinux, given a _text. */
Test(symbol_kernel, a_vmlinux_gives_fields_and_lines_if_it_is_the_recorded_one)
{
	const char *image = build_variant("named_objects.c",
					  "gcc -g -Wl,--defsym=_text=main,--build-id=0x22222222");
	struct lm_resolver *resolver =
		recorded_kernel((struct lm_resolver_options){ .vmlinux = image });
	const struct lm_mapping *mapping =
		lm_resolver_find(resolver, PERF_RECORD_MISC_KERNEL, 0, TEXT + SLIDE);
	LM_OPTIONS(lm_resolver_options, unusable, .vmlinux = scratch_path("proc/kallsyms"));
	uint64_t table;

	cr_assert_eq(lm_resolver_kernel_address(resolver, "table", &table, NULL), 0);
	cr_assert_str_eq(lm_resolver_field(resolver, mapping, table + 8, 0)->name,
			 "table[0].stats.hits");
	cr_assert_str_eq(lm_resolver_source(resolver, mapping, TEXT + SLIDE)->function, "main");
	expect_build_id(0x22);
	RUN("cp", image, scratch_path("root/boot/vmlinux-6.1.0"));
	resolver = recorded_kernel((struct lm_resolver_options){ .symfs = scratch_path("root") });
	cr_assert_str_eq(name_at(resolver, table), "table+0 [kernel.kallsyms]");
	resolver =
		recorded_kernel((struct lm_resolver_options){ .vmlinux = build_path("linesman") });
	cr_assert_str_eq(name_at(resolver, table), "?");
	assert_contains(warnings_heard(), "linesman is not used: its build id");
	cr_assert_eq(lm_resolver_new(fixture_context(), &unusable, &resolver, NULL), -ENOEXEC);
}
