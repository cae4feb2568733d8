/* The style and the script that the page carries within itself. */
#pragma once

extern const char page_style[];

/*
 * Adds the filter and the copy buttons, says how long ago a series succeeded, and names the channel
 * as the reader reached it.
 */
extern const char page_script[];

/* For the content security policy. */
char *page_script_digest(void);
