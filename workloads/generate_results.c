/*
 * generate_results DIR MACHINES CHECKS [odd]: writes DIR/nNNN/results.json for a fleet that does
 * not exist. Every figure has noise, between machines and within a run. With `odd`, five of the
 * first 200 machines each have one thing wrong.
 */
#include "language.h"
#include "support/arguments.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

/* As in the bundled suites: ten metrics to a check, of which a few can regress. */
#define PLAIN_METRICS 7
#define SERIES_LENGTH 9
#define MATRIX_SIDE 4
#define NODE_MEMORY 68719476736.0

enum oddity {
	HALF_MEMORY = 17,
	SLOW_MEMORY = 42,
	SLOW_PAIR = 77,
	FAILED_CHECK = 120,
	POWER_SAVING = 163,
};

/* @value, moved by a normal deviate of @deviation times itself (Box and Muller). */
static double noisy(double value, double deviation)
{
	return value * exp(deviation * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
}

static void put_series(FILE *out, double centre)
{
	for (int i = 0; i < SERIES_LENGTH; i++)
		fprintf(out, "%c%.1f", i ? ',' : '[', noisy(centre, 0.01));
	fputc(']', out);
}

/* Ends the check's series with those of the cells. */
static void put_matrix(FILE *out, int oddity)
{
	double values[MATRIX_SIDE * MATRIX_SIDE];

	for (int i = 0; i < MATRIX_SIDE * MATRIX_SIDE; i++) {
		values[i] =
			noisy(oddity == SLOW_PAIR && i == 2 * MATRIX_SIDE + 3 ? 130 : 100, 0.02);
		fprintf(out, ",\"hand-off[%d,%d]\":", i / MATRIX_SIDE, i % MATRIX_SIDE);
		put_series(out, values[i]);
	}
	fputs("},\"matrices\":[{\"title\":\"hand-off\",\"unit\":\"ns\",\"cells\":", out);
	for (int i = 0; i < MATRIX_SIDE * MATRIX_SIDE; i++)
		fprintf(out, "%c{\"row\":\"%d\",\"column\":\"%d\",\"value\":%.1f}", i ? ',' : '[',
			i / MATRIX_SIDE, i % MATRIX_SIDE, values[i]);
	fputs("]}]", out);
}

static void put_check(FILE *out, int check, int oddity)
{
	double latency = oddity == SLOW_MEMORY && check == 0 ? 305 : noisy(100, 0.02);

	fprintf(out,
		"{\"suite\":\"generated\",\"name\":\"%d\",\"status\":%s,\"evidence\":\"timing\","
		"\"seconds\":0.1,\"expectations\":[],\"metrics\":{\"latency\":%.1f,\"faults\":2000,"
		"\"rate\":%.1f",
		check,
		oddity == FAILED_CHECK && check == 1 ? "\"fail\",\"reason\":\"planted\""
						     : "\"pass\",\"reason\":null",
		latency, noisy(5000, 0.02));
	for (int i = 0; i < PLAIN_METRICS; i++)
		fprintf(out, ",\"plain.%d\":%.0f", i, noisy(1000, 0.3));
	fputs("},\"metric_info\":{\"latency\":{\"unit\":\"ns\",\"better\":\"lower\"},"
	      "\"faults\":{\"better\":\"lower\"},\"rate\":{\"unit\":\"MB/"
	      "s\",\"better\":\"higher\"}},"
	      "\"series\":{\"latency\":",
	      out);
	put_series(out, latency);
	if (check == 0)
		put_matrix(out, oddity);
	else
		fputc('}', out);
	fputc('}', out);
}

static void put_results(FILE *out, int machine, int checks, int oddity)
{
	fprintf(out,
		"{\"format\":\"linesman-results\",\"version\":1,\"origin\":\"generated\","
		"\"machine\":{\"hostname\":\"n%03d\",\"kernel\":\"generated\",\"cpu\":"
		"\"generated\","
		"\"governor\":\"%s\",\"node_memory\":{\"0\":%.0f,\"1\":%.0f}},\"checks\":[",
		machine, oddity == POWER_SAVING ? "powersave" : "performance",
		noisy(NODE_MEMORY, 0.0005),
		noisy(oddity == HALF_MEMORY ? NODE_MEMORY / 2 : NODE_MEMORY, 0.0005));
	for (int check = 0; check < checks; check++) {
		fputs(check ? ",\n" : "\n", out);
		put_check(out, check, oddity);
	}
	fputs("]}\n", out);
}

static void write_machine(const char *top, int machine, int checks, int oddity)
{
	char path[PATH_MAX];
	FILE *out;

	snprintf(path, sizeof(path), "%s/n%03d", top, machine);
	mkdir(path, 0777);
	snprintf(path, sizeof(path), "%s/n%03d/results.json", top, machine);
	out = fopen(path, "wxe");
	if (!out)
		die("cannot create %s: %m", path);
	put_results(out, machine, checks, oddity);
	if (ferror(out) || fclose(out))
		die("cannot write %s: %m", path);
}

int main(int argc, char **argv)
{
	bool odd = argc == 5 && strcmp(argv[4], "odd") == 0;
	int machines = argc == 4 + odd ? (int)strtol(argv[2], NULL, 10) : 0;
	int checks = machines ? (int)strtol(argv[3], NULL, 10) : 0;

	if (machines < 1 || checks < 1)
		die("give a folder, a number of machines, a number of checks, and perhaps 'odd'");
	mkdir(argv[1], 0777);
	srand48(1);
	for (int machine = 0; machine < machines; machine++)
		write_machine(argv[1], machine, checks, odd ? machine : 0);
	return 0;
}
