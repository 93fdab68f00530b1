/* The samples of one timed figure. A workload takes them in rounds, in turns with its others. */
#ifndef WORKLOADS_SUPPORT_SAMPLES_H
#define WORKLOADS_SUPPORT_SAMPLES_H

#define ROUNDS 15

struct samples {
	double of_round[ROUNDS];
};

double typical(struct samples samples);

/* Other work only ever slows a sample, so verdicts rest on the best one. */
double least(const struct samples *samples);
double greatest(const struct samples *samples);

/* Sample by sample, (@samples - @control) / @divisor. */
struct samples less_control(const struct samples *samples, const struct samples *control,
			    double divisor);

/* States a series, whose name is made as by printf(). */
__attribute__((format(printf, 2, 3))) void state_samples(const struct samples *samples,
							 const char *format, ...);

#endif
