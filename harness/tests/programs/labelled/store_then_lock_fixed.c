/*
 * Each thread's stamp has a line to itself.
 *
 * verdict: clean
 * outcome: clean
 */
#define FIXED 1
#include "store_then_lock.c" // NOLINT(bugprone-suspicious-include)
