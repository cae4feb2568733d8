/* Makes SIGINT and SIGTERM end the process even where no code looks out for them. */
#pragma once

/* After cancel_install. Starts a thread that ends the process if it is slow to stop when asked. */
void watchdog_start(void);

/* Ends the thread. If we were asked to stop, kills what is left of the processes that we started.
 */
void watchdog_stop(void);
