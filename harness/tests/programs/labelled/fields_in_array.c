/*
 * One thread writes a field of every element of an array, while another reads a second field.
 *
 * verdict: false-sharing
 * findings: 1
 */
#include "trial.h"

#define LENGTH 8192

static volatile struct {
	long age;
	long weight;
	long unused[2];
} items[LENGTH] LINE;

static void work(int id)
{
	if (id) {
		REPEAT
			items[i % LENGTH].age++;
	} else {
		REPEAT(void)
			items[i % LENGTH].weight;
	}
}

int main(void)
{
	return run_threads(2, work);
}
