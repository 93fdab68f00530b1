#include "output/folder_lock.h"

#include "output/file.h"

#include <fcntl.h>
#include <sys/file.h>

/* The supervisor of a run that was just killed holds the lock while it cleans up. */
#define LOCK_ATTEMPTS 20
#define LOCK_RETRY_MICROSECONDS 10000

int lock_folder(const char *path, int *lock, struct lm_error *err)
{
	int ret;

	if (!path[0])
		return LM_FAIL(err, -EINVAL, "--out needs the name of a folder, and got none");
	ret = make_folders(path, err);
	if (ret)
		return ret;
	*lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*lock < 0 || faccessat(*lock, ".", W_OK | X_OK, AT_EACCESS))
		return LM_FAIL(err, -EACCES, "cannot write in %s: %s; choose another --out", path,
			       strerror(errno));
	/* A file system without locks is used without one. */
	for (int attempt = 0; flock(*lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;) {
		if (++attempt == LOCK_ATTEMPTS)
			return LM_FAIL(
				err, -EBUSY,
				"another run is writing to %s; wait for it, or choose another "
				"--out",
				path);
		usleep(LOCK_RETRY_MICROSECONDS);
	}
	return 0;
}
