#include "decode/assembler.h"

#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <elf.h>
#include <inttypes.h>

static void find_code(const char *object, struct assembled *assembled)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)object;
	const Elf64_Shdr *sections = (const Elf64_Shdr *)(object + header->e_shoff);

	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum;
	     section++) {
		const Elf64_Sym *symbols = (const Elf64_Sym *)(object + section->sh_offset);

		if (section->sh_flags & SHF_EXECINSTR) {
			assembled->code.bytes = object + section->sh_offset;
			assembled->code.size = section->sh_size;
		}
		if (section->sh_type != SHT_SYMTAB)
			continue;
		for (size_t i = 0; i < section->sh_size / sizeof(*symbols); i++)
			if (!strcmp(object + sections[section->sh_link].sh_offset +
					    symbols[i].st_name,
				    "here"))
				assembled->here = CODE_START + symbols[i].st_value;
	}
}

struct assembled assemble(enum lm_instruction_set instruction_set, const char *source)
{
	struct assembled assembled = { .code = { instruction_set, .address = CODE_START } };
	bool x86 = instruction_set == LM_INSTRUCTIONS_X86_64;
	char *input = scratch_file(
		"code.s",
		text_of("%s\n%s\n", x86 ? ".intel_syntax noprefix" : ".arch armv8.5-a+sve+memtag",
			source));
	char *object = scratch_path("code.o");
	static bool found;
	struct run run;

	if (!found)
		need_program("llvm-mc");
	found = true;
	run = RUN("llvm-mc", "-filetype=obj", x86 ? "-triple=x86_64" : "-triple=aarch64", "-o",
		  object, input);
	assert_status(run, 0);
	find_code(read_file(object, NULL), &assembled);
	return assembled;
}

static char *kind_of(const struct lm_access *access)
{
	return text_of("%s%s%s%u", access->flags & LM_ACCESS_READ ? "r" : "",
		       access->flags & LM_ACCESS_WRITE ? "w" : "",
		       access->flags & LM_ACCESS_LOCKED ? "l" : "", access->width);
}

static char *text_of_access(const struct lm_access *access)
{
	return text_of("%s@%" PRIx64 "%s%s", kind_of(access), access->address,
		       access->role == LM_ACCESS_STALLING ? "!" : "",
		       access->flags & LM_ACCESS_INEXACT ? "?" : "");
}

static struct lm_routine *routine_of(enum lm_instruction_set instruction_set, const char *source,
				     struct lm_thread_state *state)
{
	struct assembled assembled = assemble(instruction_set, source);
	struct lm_routine *routine;

	cr_assert_eq(lm_routine_new(&assembled.code, &routine, NULL), 0);
	state->ip += assembled.here;
	return routine;
}

char *recovered(enum lm_instruction_set instruction_set, const char *source,
		struct lm_thread_state state)
{
	struct lm_routine *routine = routine_of(instruction_set, source, &state);
	struct lm_block block;
	char *text = "";

	lm_routine_recover(routine, CODE_START, &state, &block);
	lm_routine_free(routine);
	for (size_t i = 0; i < block.count; i++)
		text = text_of("%s %s", text, text_of_access(&block.accesses[i]));
	if (block.outcome == LM_TICK_LOST_ADDRESS || block.outcome == LM_TICK_NO_CODE)
		text = text_of("%s %s", text,
			       block.outcome == LM_TICK_NO_CODE ? "no code" : "lost");
	if (block.outcome == LM_TICK_LOST_ADDRESS && block.lost.address)
		text = text_of("%s@%" PRIx64, text, block.lost.address);
	if (block.outcome == LM_TICK_LOST_ADDRESS && block.lost.flags & LM_ACCESS_LOOPED)
		text = text_of("%s looped", text);
	return text + (*text == ' ');
}

char *explained(enum lm_instruction_set instruction_set, const char *source,
		struct lm_thread_state state, uint64_t word)
{
	struct lm_routine *routine = routine_of(instruction_set, source, &state);
	struct lm_access access;
	bool found = lm_routine_explain_hit(routine, CODE_START, &state, word, 8, &access);

	lm_routine_free(routine);
	return found ? text_of_access(&access) : "";
}

char *access_at(const struct lm_machine_code *code, uint64_t ip)
{
	struct lm_access access;

	return lm_decode_access(code, ip, false, &access) ? kind_of(&access) : "";
}
