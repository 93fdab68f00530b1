#include "decode/assembler.h"

#include "language.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

#define ARM64 LM_INSTRUCTIONS_ARM64

/* X1 is the base, X2 an index of -1 as a word, and X3 one of 2. */
static const struct lm_thread_state common = {
	.registers = { [1] = 0x1000, [2] = 0xffffffff, [3] = 2, [29] = 0x7000, [31] = 0x7000 },
};

static void check(const char *const (*table)[2], size_t count, struct lm_thread_state state)
{
	for (size_t i = 0; i < count; i++) {
		char *found = recovered(ARM64, table[i][0], state);

		cr_expect_str_eq(found, table[i][1], "%s\ngave \"%s\", not \"%s\"", table[i][0],
				 found, table[i][1]);
	}
}

Test(arm64_decoder, knows_the_direction_and_width_of_each_kind_of_instruction)
{
	static const char *const table[][2] = {
		{ "ldrb w0, [x1]", "r1" },
		{ "ldrsh x0, [x1, #2]", "r2" },
		{ "ldrsw x0, [x1]", "r4" },
		{ "stur x0, [x1, #-1]", "w8" },
		{ "str h0, [x1]", "w2" },
		{ "ldr q0, [x1, x3]", "r16" },
		{ "str q0, [x1], #16", "w16" },
		{ "ldtr w0, [x1]", "r4" },
		{ "ldr d0, .", "r8" },
		{ "ldrsw x0, .", "r4" },
		{ "ldp w0, w2, [x1]", "r8" },
		{ "ldpsw x0, x2, [x1]", "r8" },
		{ "stp q0, q1, [x1]", "w32" },
		{ "stnp x0, x2, [x1]", "w16" },
		{ "ldar w0, [x1]", "r4" },
		{ "stlrb w0, [x1]", "w1" },
		{ "ldapr x0, [x1]", "r8" },
		{ "ldapurh w0, [x1, #2]", "r2" },
		{ "stlur x0, [x1, #8]", "w8" },
		{ "ldaxr x0, [x1]", "rl8" },
		{ "stxrh w2, w0, [x1]", "wl2" },
		{ "ldxp x0, x2, [x1]", "rl16" },
		{ "stlxp w3, w0, w2, [x1]", "wl8" },
		{ "casal w0, w2, [x1]", "rwl4" },
		{ "casb w0, w2, [x1]", "rwl1" },
		{ "casp x2, x3, x4, x5, [x1]", "rwl16" },
		{ "casp w2, w3, w4, w5, [x1]", "rwl8" },
		{ "ldaddal x0, x2, [x1]", "rwl8" },
		{ "stsetb w0, [x1]", "rwl1" },
		{ "ldumin w0, w2, [x1]", "rwl4" },
		{ "swph w0, w2, [x1]", "rwl2" },
		{ "ld1 {v0.8b}, [x1]", "r8" },
		{ "st1 {v0.2d, v1.2d, v2.2d}, [x1]", "w48" },
		{ "ld4 {v0.4s, v1.4s, v2.4s, v3.4s}, [x1]", "r64" },
		{ "st1 {v0.d}[1], [x1]", "w8" },
		{ "ld3 {v0.h, v1.h, v2.h}[1], [x1]", "r6" },
		{ "ld2r {v0.4s, v1.4s}, [x1]", "r8" },
		{ "prfm pstl1keep, [x1]", "" },
		{ "prfm pldl1keep, .", "" },
		{ "ld1w z0.s, p0/z, [x1]", "" },
		{ "ldraa x0, [x1]", "" },
		{ "stg x1, [x1]", "" },
		{ "stgp x0, x2, [x1]", "" },
		{ "add x0, x1, x2", "" },
		{ "udf #0", "" },
		{ ".inst 0xfdc4ae0a", "" },
		{ "ldr w0, [x1]", "r4" },
	};
	struct assembled assembled;
	char *source = "";

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		source = text_of("%s%s; ", source, table[i][0]);
	assembled = assemble(ARM64, source);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		cr_expect_str_eq(access_at(&assembled.code, CODE_START + 4 * i), table[i][1], "%s",
				 table[i][0]);
}

Test(arm64_decoder, forms_every_kind_of_address)
{
	static const char *const table[][2] = {
		{ "here: ldr x0, [x1, #32760]; ldur w0, [x1, #-256]", "r8@8ff8 r4@f00" },
		{ "here: ldr x0, [x1, x3, lsl #3]; ldrb w0, [x1, x3]", "r8@1010 r1@1002" },
		{ "here: ldr w0, [x1, w2, sxtw #2]; ldrb w0, [x1, w2, uxtw]",
		  "r4@ffc r1@100000fff" },
		{ "here: str x0, [x1, #8]!; str x0, [x1], #-16; str x0, [x1]",
		  "w8@1008 w8@1008 w8@ff8" },
		{ "here: stp x0, x0, [sp, #-32]!; ldp x4, x5, [sp], #32; str w0, [sp]",
		  "w16@6fe0 r16@6fe0 w4@7000" },
		{ "here: ld1 {v0.16b}, [x1], #16; ld1 {v0.16b}, [x1], x3; strb w0, [x1]",
		  "r16@1000 r16@1010 w1@1012" },
		{ "nop; here: ldr x0, . + 64", "r8@400044" },
		{ "nop; here: adrp x0, 0x2000; add x0, x0, #24; str x3, [x0]", "w8@402018" },
		{ "here: adr x0, . + 9; strb w3, [x0]", "w1@400009" },
	};

	check(table, ARRAY_SIZE(table), common);
}

Test(arm64_decoder, follows_arithmetic_in_both_directions)
{
	static const char *const table[][2] = {
		{ "ldr x0, [x1], #8; here: ret", "r8@ff8!" },
		{ "ldr x0, [x1]; sub x1, x1, #1, lsl #12; here: ret", "r8@2000" },
		{ "mov x1, x0; ldr x0, [x0]; here: ret", "r8@1000!" },
		{ "here: add x0, x1, x3, lsl #4; sub x0, x0, w2, sxtw #1; strb w3, [x0]",
		  "w1@1022" },
		{ "here: sbfiz x0, x2, #3, #32; strb w3, [x1, x0]; lsl x0, x3, #2; strb w3, [x1, "
		  "x0]",
		  "w1@ff8 w1@1008" },
		{ "here: lsr w0, w2, #28; strb w3, [x1, x0]; asr w0, w2, #4; strb w3, [x1, w0, "
		  "sxtw]",
		  "w1@100f w1@fff" },
		{ "here: mov x0, #0x20000; strb w3, [x0]; mov x0, #-2; strb w3, [x1, x0]",
		  "w1@20000 w1@ffe" },
		{ "here: cmp x1, x3; ccmp x1, x3, #1, eq; dmb ish; yield; strb w3, [x1]",
		  "w1@1000" },
		{ "mov x29, sp; here: str x1, [x29, #24]; ldr x0, [sp, #24]; strb w3, [x0]",
		  "w8@7018 r8@7018 w1@1000" },
	};

	check(table, ARRAY_SIZE(table), common);
}

Test(arm64_decoder, forgets_a_register_that_anything_else_writes)
{
	static const char *const writers[] = {
		"ldr x1, [x0]",
		"ldp x4, x1, [x0]",
		"stxr w1, x4, [x0]",
		"ldxp x4, x1, [x0]",
		"cas x1, x4, [x0]",
		"casp x0, x1, x4, x5, [x6]",
		"ldadd x4, x1, [x0]",
		"mul x1, x3, x3",
		"and x1, x1, #0xff0",
		"movk x1, #1",
		"fmov x1, d0",
		"mrs x1, tpidr_el0",
		"cntb x1",
		"ubfx x1, x3, #1, #4",
		"bl .",
		"blr x0",
		"svc #0",
		"ret",
		"cbz x0, .",
		"tbz x0, #3, .",
	};

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		cr_expect_null(
			strstr(recovered(ARM64, text_of("here: %s; strh w3, [x1]", writers[i]),
					 common),
			       "w2@"),
			"%s", writers[i]);
}

Test(arm64_decoder, follows_branches)
{
	static const char *const table[][2] = {
		{ "nop; 1: ldaxr x0, [x1]; here: add x0, x0, #1; stlxr w4, x0, [x1]; cbnz w4, 1b",
		  "rl8@1000! wl8@1000" },
		{ "here: b 1f; strb w0, [x1]; 1: strh w0, [x1]", "w2@1000" },
		{ "here: b.lt 1f; strb w0, [x1]; ret; 1: strh w0, [x1]", "w2@1000" },
		{ "here: b.hi 1f; strb w0, [x1]; ret; 1: strh w0, [x1]", "w1@1000" },
	};
	struct lm_thread_state negative = common;

	negative.has_flags = true;
	negative.flags = 1U << 31;
	check(table, ARRAY_SIZE(table), negative);
}

Test(arm64_decoder, explains_a_watchpoint_by_the_instruction_that_is_about_to_run)
{
	cr_expect_str_eq(explained(ARM64, "strb w0, [x1]; here: ldr w1, [x1, #4]", common, 0x1000),
			 "r4@1004");
}
