#include "base/cancel.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_int first_signal;
static atomic_int signal_count;
static int wake_fd = -1;

static void on_signal(int number)
{
	int saved = errno;
	int none = 0;

	/* From now on, what a dying child leaves behind stays within our reach. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	atomic_compare_exchange_strong(&first_signal, &none, number);
	/* Not the second: `timeout` and CI runners signal both the process and its group. */
	if (atomic_fetch_add(&signal_count, 1) >= 2)
		_exit(128 + number);
	eventfd_write(wake_fd, 1);
	errno = saved;
}

void cancel_install(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };
	sigset_t both;

	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Our caller may have had them blocked. */
	sigemptyset(&both);
	sigaddset(&both, SIGINT);
	sigaddset(&both, SIGTERM);
	pthread_sigmask(SIG_UNBLOCK, &both, NULL);
}

int cancel_signal(void)
{
	return atomic_load(&first_signal);
}

int cancel_fd(void)
{
	return wake_fd;
}

bool cancel_check(GError **error)
{
	if (!cancel_signal())
		return true;
	return fail(error, ERR_CANCELLED, cancel_signal() == SIGINT ? "interrupted" : "terminated");
}

bool cancel_sleep(double seconds, GError **error)
{
	gint64 end = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
	struct pollfd wake = { .fd = wake_fd, .events = POLLIN };

	for (gint64 left; !cancel_signal() && (left = end - g_get_monotonic_time()) > 0;)
		poll(&wake, 1, (int)MIN((left + 999) / 1000, 60000));
	return cancel_check(error);
}

int error_exit_code(const GError *error)
{
	if (cancel_signal())
		return 128 + cancel_signal();
	if (error_is(error, ERR_INVALID))
		return EXIT_INVALID;
	if (error_is(error, ERR_NO_ANSWER))
		return EXIT_NO_ANSWER;
	if (error_is(error, ERR_BUSY))
		return EXIT_BUSY;
	return EXIT_FAILED;
}
