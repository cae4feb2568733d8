/* How much CPU time goes to work other than ours and our descendants'. */
#pragma once

#include "base/json.h"

typedef struct load_meter LoadMeter;

struct load_meter *load_meter_new(void);
void load_meter_free(struct load_meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadMeter, load_meter_free)

/*
 * Others' use since the last reading, in percent of one core. `processes` is set to the busiest of
 * them that we can see, as [{pid, name, cpu_percent}].
 */
double load_meter_read(struct load_meter *meter, json_t **processes);
