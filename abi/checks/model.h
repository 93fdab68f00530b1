/*
 * The PMUs that only the lab kernel has: see ci/kernel/source/model_pmu.c. They are exact, so with
 * them the checks reach what the kernel does only for hardware.
 */
#ifndef LINESMAN_ABI_MODEL_H
#define LINESMAN_ABI_MODEL_H

#include "rig/rig.h"

#define PULSE_FILE "/sys/module/lab/parameters/pulse"

static inline uint32_t model_type(const char *pmu)
{
	if (access(PULSE_FILE, W_OK))
		skip("needs the model PMUs of linesman's lab kernel");
	return pmu_type(pmu);
}

#define MODEL(pmu, ...) SOFTWARE(0, .type = model_type(pmu), .exclude_kernel = 0, __VA_ARGS__)
#define MODEL_CORE(...) MODEL("model_core", __VA_ARGS__)
#define MODEL_TRACE(...) MODEL("model_trace", __VA_ARGS__)

/* Sends the numbers from @first on, on this CPU. */
static inline void pulse_from(uint64_t first, long count)
{
	int fd = open(PULSE_FILE, O_WRONLY | O_CLOEXEC);

	for (long i = 0; i < count; i++)
		expect(dprintf(fd, "%" PRIu64, first + i) > 0);
	close(fd);
	note("task %d sends %ld pulses, from %#" PRIx64, gettid(), count, first);
}

static inline void pulse(long count)
{
	pulse_from(1, count);
}

#endif
