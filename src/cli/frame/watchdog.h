/* Makes SIGINT and SIGTERM end the process even where no code looks out for them. */
#pragma once

/* After cancel_install. Starts a thread that ends the process if it is slow to stop when asked. */
void watchdog_start(void);

/* Kills what is left of the processes that we started. For the way out after such a request. */
void watchdog_end_children(void);
