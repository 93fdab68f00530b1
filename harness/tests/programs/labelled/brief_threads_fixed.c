/*
 * Each brief thread has a line to itself.
 *
 * verdict: clean
 * outcome: clean
 * parallel: no
 */
#define FIXED 1
#include "brief_threads.c" // NOLINT(bugprone-suspicious-include)
