/* Follows a supervised run's stages, and has the monitors record each of them or the whole run. */
#pragma once

#include "run/supervisor/supervise.h"

#define STAGE_FIFO_VARIABLE "PKGTOOL_STAGE_FIFO"

typedef struct recorder Recorder;

/* Call it just before the child starts, from the same thread. `scratch` is for the FIFO. */
struct recorder *recorder_new(const struct run_request *request, const char *scratch,
			      GError **error);
void recorder_free(struct recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* Only for a run with stages. */
const char *recorder_fifo(const struct recorder *recorder);

/* An update is wanted when this descriptor is readable, and at this monotonic time. */
int recorder_fd(const struct recorder *recorder);
gint64 recorder_due(const struct recorder *recorder);

/* Takes a fresh sample of the keeper's tree. */
bool recorder_update(struct recorder *recorder, const GArray *tree, uint64_t resident_bytes,
		     GError **error);

/* The open stage's name, with how long it has been open. If it is NULL, `age_s` is left alone. */
const char *recorder_stage(const struct recorder *recorder, double *age_s);

/* Takes the last lines and readings, once only the keeper is left of the tree. */
bool recorder_stop(struct recorder *recorder, const GArray *tree, GError **error);

/* Adds the last stage to the result, and writes the record and the summaries. */
bool recorder_save(struct recorder *recorder, struct run_result *result, GError **error);
