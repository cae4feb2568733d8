/* LOCK.holder: {format, pid, start, mode, command, user}. It informs; only the lock excludes. */
#pragma once

#include "base/json.h"

/* Names this process as the holder. */
bool holder_write(const char *lock_path, const char *mode, const char *command, GError **error);
void holder_remove(const char *lock_path);

/* NULL if there is no record, or none that can be read. */
json_t *holder_read(const char *lock_path);

/* One line for people. `holder` may be NULL. */
char *holder_describe(const json_t *holder);
