/*
 * Both threads take two locks of one object, which are two causes.
 *
 * verdict: true-sharing
 * findings: 2
 * parallel: no
 */
#include "trial.h"

static struct server {
	pthread_mutex_t log LINE;
	pthread_mutex_t cache LINE;
} * server;

static void work(int id)
{
	(void)id;
	REPEAT {
		pthread_mutex_lock(&server->log);
		pthread_mutex_unlock(&server->log);
		pthread_mutex_lock(&server->cache);
		pthread_mutex_unlock(&server->cache);
	}
}

int main(void)
{
	server = aligned_alloc(64, sizeof(*server));
	return !server || pthread_mutex_init(&server->log, NULL) ||
	       pthread_mutex_init(&server->cache, NULL) || run_threads(2, work);
}
