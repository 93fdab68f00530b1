#include "commands/bench/harvest.h"

#include <linesman/record.h>

#include <errno.h>
#include <fts.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

DEFINE_AUTO(lm_reader);

char *find_in_file(const char *path, const char *text)
{
	FILE *in = fopen(path, "re");
	char *rest = NULL;
	char line[4096];

	while (in && !rest && fgets(line, sizeof(line), in)) {
		const char *found = strstr(line, text);

		if (found)
			rest = xstrdup(found + strlen(text));
	}
	if (in)
		fclose(in);
	return rest;
}

/* Tools add a suffix to {out}, or make it a folder. */
static double bytes_below(char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	double bytes = 0;

	while (walk && (entry = fts_read(walk)))
		if (entry->fts_info == FTS_F)
			bytes += entry->fts_statp->st_size;
	if (walk)
		fts_close(walk);
	return bytes;
}

struct tally {
	uint64_t samples;
	uint64_t lost_records;
	uint64_t lost_samples;
	bool has_trace; /* whose samples are packets, as Arm SPE's are */
};

static int tally_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct tally *tally = user;

	(void)err;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		/* The timer source notes the accesses of each tick as samples of a dummy event. */
		tally->samples += record->event->attr->type != PERF_TYPE_SOFTWARE ||
				  record->event->attr->config != PERF_COUNT_SW_DUMMY;
		break;
	case PERF_RECORD_LOST:
		tally->lost_records += record->lost.count;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		tally->lost_samples += record->lost.count;
		break;
	case PERF_RECORD_AUX:
		tally->has_trace = true;
		break;
	}
	return 0;
}

static int read_recording(const struct workbench *bench, double values[MEASURES],
			  struct lm_error *err)
{
	LM_OPTIONS(lm_reader_options, options, .file_order = true);
	AUTO(lm_reader) *reader = NULL;
	struct tally tally = { 0 };
	int ret = lm_reader_open(bench->context, bench->out, &options, &reader, err)
			  ?: lm_reader_read(reader, (struct lm_sink){ tally_record, &tally }, err);

	if (ret)
		return ret;
	if (lm_reader_summary(reader)->truncated)
		return LM_FAIL(err, -EBADMSG, "its recording is cut short");
	values[MEASURE_SAMPLES] = tally.has_trace ? NAN : (double)tally.samples;
	/* perf 6.1 and later end with LOST_SAMPLES totals of what LOST records have reported. */
	values[MEASURE_LOST] = MAX(tally.lost_records, tally.lost_samples);
	return 0;
}

static int read_counts(const struct workbench *bench, struct lm_error *err)
{
	AUTOFREE char *text = read_start_of(bench->out);
	char *rest = text;

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (strtod(line, NULL) > 0)
			return 0;
	return LM_FAIL(err, -ENODATA, "it collected nothing: no count is above 0");
}

int harvest(const struct workbench *bench, enum collects collects, double values[MEASURES],
	    struct lm_error *err)
{
	AUTOFREE char *start = NULL;

	if (collects == COLLECTS_NO_FILE)
		return 0;
	values[MEASURE_WRITTEN_BYTES] = bytes_below(bench->collected);
	if (values[MEASURE_WRITTEN_BYTES] == 0)
		return LM_FAIL(err, -ENODATA,
			       "it collected nothing: its output is missing or empty");
	if (collects == COLLECTS_COUNTS)
		return read_counts(bench, err);
	start = read_start_of(bench->out);
	if (collects == COLLECTS_RECORDING || strncmp(start, "PERFILE2", 8) == 0)
		return read_recording(bench, values, err);
	return 0;
}
