#ifndef WORKLOADS_COST_SCENARIOS_H
#define WORKLOADS_COST_SCENARIOS_H

/* calls.c: what a profiler asks of the kernel. */
void open_and_close(void);
void enable_and_disable(void);
void read_one(void);
void read_group(void);
void read_without_call(void);
void map_and_unmap(void);

/* hits.c: what the profiled program pays for each occurrence. */
void plain_samples(void);
void call_chain_samples(void);
void stack_samples(void);
void tracepoint_hits(void);
void filtered_tracepoint_hits(void);
void kprobe_hits(void);
void uprobe_hits(void);
void watchpoint_hits(void);

/* tasks.c: what a task pays for having events, and how that grows with their number. */
void switches(void);
void forks(void);
void exits(void);
void switch_growth(void);
void fork_growth(void);
void exit_growth(void);
void open_growth(void);
void read_growth(void);
void enable_growth(void);

#endif
