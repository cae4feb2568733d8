/* The pin in a file that the user names. */
#pragma once

#include "upstream/pins/pin_choice.h"

/* `place` is "PATH" or "PATH:KEY". Fails like pin_reader_find. */
struct tree_pin *pin_find_at_place(const struct pin_question *question, const char *place,
				   GError **error);
