#include "run/supervisor/secrets.h"

#include "base/redact.h"
#include "base/str.h"

#define UNDECIDED SIZE_MAX

/* The length of the longest secret that `text` starts with, 0, or UNDECIDED. */
static size_t match_length(const char *const *secrets, const char *text, size_t size, bool more)
{
	size_t longest = 0;

	for (; *secrets; secrets++) {
		if (**secrets != *text)
			continue;
		size_t length = strlen(*secrets);

		if (memcmp(*secrets, text, MIN(length, size)) != 0)
			continue;
		if (length <= size)
			longest = MAX(longest, length);
		else if (more)
			return UNDECIDED;
	}
	return longest;
}

void secrets_mask_stream(const char *const *secrets, GString *pending, GString *masked, bool more)
{
	size_t copied = 0;
	size_t at = secrets && *secrets ? 0 : pending->len;

	while (at < pending->len) {
		size_t length = match_length(secrets, pending->str + at, pending->len - at, more);

		if (length == UNDECIDED)
			break;
		if (length) {
			g_string_append_len(masked, pending->str + copied, (gssize)(at - copied));
			g_string_append(masked, SECRET_MASK);
			copied = at + length;
		}
		at += MAX(length, 1);
	}
	g_string_append_len(masked, pending->str + copied, (gssize)(at - copied));
	g_string_erase(pending, 0, (gssize)at);
}

char *secrets_mask(const char *const *secrets, const char *text)
{
	if (!text)
		return NULL;
	g_autoptr(GString) pending = g_string_new(text);
	g_autoptr(GString) masked = g_string_new(NULL);

	secrets_mask_stream(secrets, pending, masked, false);
	return redact_message(masked->str);
}
