/* Calls to anaconda.org's JSON API, and its upload in several steps. */
#pragma once

#include "channel/hosted/service.h"

/* `body` may be NULL. The result is the reply's JSON, or null if it holds none. */
json_t *anaconda_call(const struct service *service, const char *method, const char *url,
		      const json_t *body, GError **error);

/* BASE/ACTION/OWNER/NAME/VERSION/SUBDIR/FILE */
char *anaconda_file_url(const struct service *service, const char *action,
			const struct service_package *package);

/* The `add` operation. */
bool anaconda_add(struct backend *backend, const struct service_package *package, const char *label,
		  struct task *task, GError **error);
