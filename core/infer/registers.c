#include "infer/registers.h"

#include "language.h"

#include <string.h>

#if defined(__x86_64__)

/* AX, BX, CX, DX, SI, DI, BP, SP, IP and FLAGS, then R8 to R15. */
#define MASK 0xff03ffULL

static void unpack(const uint64_t *values, struct lm_thread_state *state)
{
	static const uint8_t numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7 };

	for (size_t i = 0; i < 8; i++) {
		state->registers[numbers[i]] = values[i];
		state->registers[8 + i] = values[10 + i];
	}
	state->ip = values[8];
	state->flags = values[9];
	state->has_flags = true;
}

#else

/* arm64's X0 to X30, SP and PC. Its kernel does not offer the flags. */
#define MASK 0x1ffffffffULL

static void unpack(const uint64_t *values, struct lm_thread_state *state)
{
	memcpy(state->registers, values, sizeof(state->registers));
	state->ip = values[LM_REGISTER_COUNT];
}

#endif

uint64_t lm_sampled_register_mask(void)
{
	return MASK;
}

bool lm_state_from_registers(const struct lm_registers *registers, struct lm_thread_state *state)
{
	if (registers->abi != PERF_SAMPLE_REGS_ABI_64 || registers->mask != MASK)
		return false;
	memset(state, 0, sizeof(*state));
	unpack(registers->values, state);
	return true;
}

bool lm_state_from_tick(const struct lm_sample *tick, struct lm_thread_state *state)
{
	if (!lm_state_from_registers(&tick->user_registers, state))
		return false;
	state->stack = tick->user_stack.data;
	state->stack_size = MIN(tick->user_stack.size, tick->user_stack_used);
	return true;
}
