#include "pack/secrets.h"

#include <string.h>

static const char *secret_value(const char *secret)
{
	const char *equals = strchr(secret, '=');

	return equals ? equals + 1 : secret;
}

size_t secrets_reach(const char *const *secrets)
{
	size_t reach = 0;

	for (const char *const *secret = secrets; secret && *secret; secret++)
		reach = MAX(reach, strlen(*secret));
	return reach;
}

bool secrets_refuse(const char *const *secrets, const void *bytes, size_t size, const char *holder,
		    GError **error)
{
	for (const char *const *secret = secrets; secret && *secret; secret++) {
		const char *value = secret_value(*secret);
		size_t length = strlen(value);

		if (length < PACKAGE_SECRET_MIN_LENGTH || !memmem(bytes, size, value, length))
			continue;
		fail(error, ERR_FAILED, "%s holds the value of the secret %.*s", holder,
		     (int)MAX(value - *secret - 1, 0), *secret);
		return fail_hint(
			error, "keep it out of the package, or pass it in script.env if it is not "
			       "secret; a meta.yaml takes a variable for a secret by its name");
	}
	return true;
}
