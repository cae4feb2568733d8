/* Writing a trace to a channel, with its logs. docs/protocol.md has the argument. */
#pragma once

#include "channel/trace.h"

/*
 * Enters the trace in the ledger, and refreshes the page. It reads and writes no package or index.
 * One with a `cause` is a failure: it gets its id here, and its faults' logs are local files.
 */
bool trace_leave(const struct channel *channel, const struct trace *trace, GError **error);

/* Deletes the logs of failures that the ledger no longer has, or warns. The caller holds the lock.
 */
void trace_sweep_logs(const struct channel *channel, const struct ledger *ledger);
