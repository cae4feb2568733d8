/*
 * A library for LD_PRELOAD that spoils the Nth change to a file, counted over all threads.
 *
 *   WRITE_FAULT_AT=N       which one, from 1
 *   WRITE_FAULT=kill|full  die just before it, or fail it and all later ones with ENOSPC
 *   WRITE_FAULT_MARK=FILE  created when the fault strikes, so a test knows when N is past the end
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool kills(void)
{
	const char *fault = getenv("WRITE_FAULT");

	return fault && strcmp(fault, "kill") == 0;
}

static bool strikes(void)
{
	static atomic_long count;
	const char *at = getenv("WRITE_FAULT_AT"), *mark = getenv("WRITE_FAULT_MARK");

	if (!at || !mark || ++count < strtol(at, NULL, 10))
		return false;
	close(open(mark, O_WRONLY | O_CREAT, 0666));
	if (kills())
		kill(getpid(), SIGKILL);
	errno = ENOSPC;
	return true;
}

static bool strikes_file(int fd)
{
	struct stat info;

	return fd > STDERR_FILENO && fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && strikes();
}

ssize_t write(int fd, const void *buf, size_t n)
{
	return strikes_file(fd) ? -1 : NEXT(write)(fd, buf, n);
}

ssize_t copy_file_range(int infd, off64_t *pinoff, int outfd, off64_t *poutoff, size_t length,
			unsigned flags)
{
	return strikes_file(outfd)
		       ? -1
		       : NEXT(copy_file_range)(infd, pinoff, outfd, poutoff, length, flags);
}

int rename(const char *old, const char *new)
{
	return strikes() ? -1 : NEXT(rename)(old, new);
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
	return strikes() ? -1 : NEXT(renameat2)(oldfd, old, newfd, new, flags);
}

/* A full disk does not stop a removal. */
int unlink(const char *name)
{
	return kills() && strikes() ? -1 : NEXT(unlink)(name);
}
