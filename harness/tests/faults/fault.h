/*
 * The fault catalogue: proof that each bundled check catches the fault it is for. For each row, the
 * check's readings are made twice, healthy and faulty, and `linesman check --replay` must pass the
 * first and fail the second.
 *
 *   static void halve(struct fault_run *run) { if (run->faulty) ... change run->readings ... }
 *   static const struct fault rows[] = {
 *           { "a counter misses half", "counters/page-faults", halve, .live = true },
 *   };
 *   FAULT_TABLE(counters, rows);
 */
#ifndef TESTS_FAULTS_FAULT_H
#define TESTS_FAULTS_FAULT_H

#include "base/memory.h"
#include "base/registry.h"
#include "recorder/ground_truth.h"

#include <criterion/criterion.h>

/* One run's folder, as a probe's measure() would leave it. */
struct fault_run {
	bool faulty;
	bool control; /* this is the check's control run */
	const void *data; /* the row's */
	const json_t *with; /* the run's options, and its command if it has one, from the suite */
	char *const *argv;
	const char *folder; /* for recordings */
	json_t *readings; /* these two are saved afterwards */
	struct ground_truth *truth;
};

struct fault {
	const char *name; /* what is wrong with the machine */
	const char *check; /* "SUITE/NAME"; a glob stands for each check that it matches */
	/*
	 * Writes or doctors the readings: called for the run and its control, healthy and faulty.
	 */
	void (*write)(struct fault_run *run);
	const void *data;
	/*
	 * The readings start as those of a real run here, not empty. Only for checks that pass on
	 * any busy machine; where this one skips the check, the row is not tried.
	 */
	bool live;
	/*
	 * Capabilities, such as "cpus=4 pmu hitm=0". A need that they do not mention counts as met.
	 */
	const char *machine;
	/*
	 * Writes "sys" and "proc" in scratch, from which the capabilities are then really probed.
	 */
	void (*write_machine)(bool faulty, const void *data);
	/* The machine cannot show what the check looks for, so both times it must skip. */
	const char *faulty_machine; /* in place of @machine, with the fault */
	bool skips;
	/* It is no fault of the machine's, so the faulty run must be inconclusive. */
	bool only_disturbs;
	const char *breaks; /* if set, part of an expectation that the fault must break */
};

struct fault_table {
	const struct fault *rows;
	size_t count;
};

DECLARE_REGISTRY(fault_table);

void assert_faults_are_caught(const struct fault_table *table);

/* Enters the array @rows in the catalogue, as the test faults/@name. */
#define FAULT_TABLE(name, rows)                                                     \
	static const struct fault_table name##_faults = { rows, ARRAY_SIZE(rows) }; \
	Test(faults, name)                                                          \
	{                                                                           \
		assert_faults_are_caught(&name##_faults);                           \
	}                                                                           \
	REGISTER(fault_table, name##_faults)

/* Adds a line of ground truth. A `value` replaces an earlier one of its name. */
void state_truth(struct fault_run *run, const char *format, ...) LM_PRINTF(2, 3);

/* For probe `none`: the workload's values when healthy, and the one that changes. */
struct values {
	const char *healthy[4];
	const char *faulty;
};

void write_values(struct fault_run *run);

/* A row with those. The second form is for a machine with the capabilities @where. */
#define VALUES(fault, glob, ...) VALUES_ON(NULL, fault, glob, __VA_ARGS__)
#define VALUES_ON(where, fault, glob, ...)                                                   \
	{                                                                                    \
		.name = (fault), .check = (glob), .write = write_values, .machine = (where), \
		.data = &(const struct values)                                               \
		{                                                                            \
			__VA_ARGS__                                                          \
		}                                                                            \
	}

/* Whether the row is for the check @suite/@name. */
bool fault_is_for(const struct fault *fault, const char *suite, const char *name);

#endif
