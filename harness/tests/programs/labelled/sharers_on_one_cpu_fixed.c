/*
 * The threads that share a CPU share no line.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "sharers_on_one_cpu.c" // NOLINT(bugprone-suspicious-include)
