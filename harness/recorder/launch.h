/* How a check's command is started and, if it is a server, driven. */
#ifndef LINESMAN_RECORDER_LAUNCH_H
#define LINESMAN_RECORDER_LAUNCH_H

/* Files in a run's folder. */
#define READINGS_FILE "readings.json"
#define TRUTH_FILE "truth.txt"
#define OUTPUT_FILE "output.txt"

struct launch {
	char **argv; /* NULL when the check runs nothing */
	char **environment; /* NAME=VALUE; may be NULL */
	const char *directory; /* NULL to stay where we are */

	/* A server is ready once each of these that is set holds. */
	const char *ready_output; /* it has printed this */
	const char *ready_file; /* this path, from @directory, exists */
	char **ready_command; /* this exits 0 */
	double ready_seconds; /* it has run so long */

	char **load; /* runs once the server is ready, and is not measured */
	double duration; /* seconds from then until it is stopped; 0 for no limit */
};

#endif
