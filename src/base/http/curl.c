#include "base/http/curl.h"

#include <dlfcn.h>

#define LIBRARY "libcurl.so.4"

struct curl_api libcurl;

static GMutex mutex;
static bool loaded;
static GQueue idle_handles = G_QUEUE_INIT;

static bool load(GError **error)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

#define BIND(name) (libcurl.name = dlsym(library, "curl_" #name))
	if (!library || !BIND(global_init) || !BIND(easy_init) || !BIND(easy_reset) ||
	    !BIND(easy_setopt) || !BIND(easy_perform) || !BIND(easy_strerror) ||
	    !BIND(slist_append) || !BIND(slist_free_all) || !BIND(getdate)) {
		fail(error, ERR_FAILED, "cannot load " LIBRARY ": %s", dlerror());
		return fail_hint(error, "install libcurl " CURL_OLDEST_VERSION " or newer");
	}
#undef BIND
	CURLcode code = libcurl.global_init(CURL_GLOBAL_DEFAULT);

	return code == CURLE_OK ||
	       fail(error, ERR_FAILED, "cannot start libcurl: %s", libcurl.easy_strerror(code));
}

CURL *curl_handle_take(GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) held = g_mutex_locker_new(&mutex);

	if (!loaded && !load(error))
		return NULL;
	loaded = true;
	CURL *handle = idle_handles.length ? g_queue_pop_head(&idle_handles) : libcurl.easy_init();

	return handle ? handle : or_null(fail(error, ERR_FAILED, "cannot start libcurl"));
}

void curl_handle_return(CURL *handle)
{
	libcurl.easy_reset(handle);
	g_mutex_lock(&mutex);
	g_queue_push_head(&idle_handles, handle);
	g_mutex_unlock(&mutex);
}
