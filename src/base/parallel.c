#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/cancel.h"

struct loop {
	size_t count;
	parallel_work work;
	void *data;
	atomic_size_t next;
	atomic_bool failed;
	GError *error;
};

unsigned parallel_cores(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return (unsigned)CPU_COUNT(&allowed);
	return g_get_num_processors();
}

static gpointer take_work(gpointer data)
{
	struct loop *loop = data;

	for (size_t index; !atomic_load(&loop->failed) &&
			   (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
		g_autoptr(GError) error = NULL;

		if (cancel_check(&error) && loop->work(index, loop->data, &error))
			continue;
		if (!atomic_exchange(&loop->failed, true))
			loop->error = g_steal_pointer(&error);
	}
	return NULL;
}

bool parallel_for(size_t count, unsigned threads, parallel_work work, void *data, GError **error)
{
	struct loop loop = { .count = count, .work = work, .data = data };
	size_t wanted = MIN(count, threads ? threads : parallel_cores());
	g_autoptr(GPtrArray) others = g_ptr_array_new();

	/* Under a cap on memory or processes, fewer threads do the same work. */
	for (GThread *thread; others->len + 1 < wanted &&
			      (thread = g_thread_try_new("worker", take_work, &loop, NULL));)
		g_ptr_array_add(others, thread);
	take_work(&loop);
	for (guint i = 0; i < others->len; i++)
		g_thread_join(others->pdata[i]);
	return !atomic_load(&loop.failed) || fail_with(error, &loop.error);
}
