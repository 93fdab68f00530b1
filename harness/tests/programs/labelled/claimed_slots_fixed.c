/*
 * Each account has a line to itself. A thread that watchpoints slow may be caught up with on it.
 *
 * verdict: clean
 */
#define FIXED 1
#include "claimed_slots.c" // NOLINT(bugprone-suspicious-include)
