#include "base/read_watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

/* The kernel's limit is shared with the user's other programs, which must not go without. */
#define MOST_FOLDERS 50000

/* Waking for each event slows the reader down. The kernel's queue holds 16,384 by default. */
#define BATCH_MILLISECONDS 5

struct read_watch {
	int events, stop;
	GHashTable *folders; /* paths by watch descriptor */
	GHashTable *read;    /* a set of paths */
	GThread *listener;
	bool failed;
};

struct read_watch *read_watch_new(void)
{
	struct read_watch *watch = g_new0(struct read_watch, 1);

	watch->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watch->stop = eventfd(0, EFD_CLOEXEC);
	watch->folders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	watch->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	watch->failed = watch->events < 0 || watch->stop < 0;
	return watch;
}

bool read_watch_add(struct read_watch *watch, const char *folder)
{
	if (watch->failed)
		return false;
	/* A read that is mapped or executed shows only when the file is closed. */
	int id =
		inotify_add_watch(watch->events, folder, IN_ACCESS | IN_CLOSE_NOWRITE | IN_ONLYDIR);

	watch->failed = id < 0 ? errno != ENOENT && errno != EACCES && errno != ENOTDIR
			       : g_hash_table_size(watch->folders) == MOST_FOLDERS;
	return id >= 0 && !g_hash_table_contains(watch->folders, GINT_TO_POINTER(id)) &&
	       g_hash_table_insert(watch->folders, GINT_TO_POINTER(id), g_strdup(folder));
}

static void note(struct read_watch *watch, const struct inotify_event *event)
{
	const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));

	watch->failed |= (event->mask & IN_Q_OVERFLOW) != 0;
	if (folder && (event->mask & (IN_ACCESS | IN_CLOSE_NOWRITE)))
		g_hash_table_add(watch->read, path_join(folder, event->len ? event->name : ""));
}

static void drain(struct read_watch *watch, bool take_notes)
{
	_Alignas(struct inotify_event) char block[1 << 16];

	for (ssize_t size; (size = read(watch->events, block, sizeof(block))) > 0;) {
		for (ssize_t at = 0; take_notes && at < size;) {
			const struct inotify_event *event = (struct inotify_event *)(block + at);

			note(watch, event);
			at += (ssize_t)(sizeof(*event) + event->len);
		}
	}
}

static gpointer listen_until_stopped(gpointer data)
{
	struct read_watch *watch = data;
	struct pollfd sources[] = { { watch->events, POLLIN }, { watch->stop, POLLIN } };

	while (!sources[1].revents) {
		poll(sources, G_N_ELEMENTS(sources), -1);
		poll(&sources[1], 1, BATCH_MILLISECONDS);
		drain(watch, true);
	}
	return NULL;
}

void read_watch_start(struct read_watch *watch)
{
	if (watch->failed)
		return;
	drain(watch, false);
	watch->listener = g_thread_new("read watch", listen_until_stopped, watch);
}

static void stop(struct read_watch *watch)
{
	if (!watch->listener)
		return;
	eventfd_write(watch->stop, 1);
	g_thread_join(g_steal_pointer(&watch->listener));
}

GPtrArray *read_watch_finish(struct read_watch *watch)
{
	GHashTableIter paths;
	gpointer path;

	stop(watch);
	if (watch->failed)
		return NULL;
	GPtrArray *list = strings_new();

	g_hash_table_iter_init(&paths, watch->read);
	while (g_hash_table_iter_next(&paths, &path, NULL))
		strings_add(list, path);
	strings_sort(list);
	return list;
}

static gpointer close_events(gpointer fd)
{
	close(GPOINTER_TO_INT(fd));
	return NULL;
}

void read_watch_free(struct read_watch *watch)
{
	if (!watch)
		return;
	stop(watch);
	/* The kernel takes up to 20 ms to close it, which is as long as a small step. */
	if (watch->events >= 0)
		g_thread_unref(
			g_thread_new("read watch", close_events, GINT_TO_POINTER(watch->events)));
	fs_close(&watch->stop);
	g_hash_table_unref(watch->folders);
	g_hash_table_unref(watch->read);
	g_free(watch);
}
