/* Findings, and the size checks. */
#include "pack/checks.h"

#include "base/str.h"

/* At 2 GiB, 32-bit relocations and offsets overflow. The warning comes at nine tenths of that. */
#define LARGE_FILE_SIZE ((2ULL << 30) / 10 * 9)

static void finding_free(void *data)
{
	struct finding *finding = data;

	g_free(finding->file);
	g_free(finding->message);
	g_free(finding);
}

GPtrArray *findings_new(void)
{
	return g_ptr_array_new_with_free_func(finding_free);
}

void findings_add(GPtrArray *findings, const char *file, bool is_error, const char *format, ...)
{
	struct finding *finding = g_new(struct finding, 1);

	*finding = (struct finding){ g_strdup(file), STR_FORMAT_ARGS(format), is_error };
	g_ptr_array_add(findings, finding);
}

static void check_budget(const char *file, uint64_t size, uint64_t budget, GPtrArray *findings)
{
	if (!budget || size <= budget)
		return;
	g_autofree char *actual = str_size(size);
	g_autofree char *allowed = str_size(budget);

	findings_add(findings, file, true,
		     "%s is %s, over the size budget of %s; strip or split it, or raise the budget",
		     file ? file : "the package", actual, allowed);
}

void check_sizes(const json_t *paths, uint64_t package_size, struct size_budget budget,
		 GPtrArray *findings)
{
	json_t *entry;
	size_t i;

	json_array_foreach(paths, i, entry) {
		const char *file = json_get_text(entry, "_path");
		uint64_t size = json_get_int(entry, "size_in_bytes");
		g_autofree char *shown = size >= LARGE_FILE_SIZE ? str_size(size) : NULL;

		check_budget(file, size, budget.file, findings);
		if (shown)
			findings_add(
				findings, file, false,
				"%s is %s; at 2 GiB, linking and loading a binary start to fail, "
				"so strip or split it",
				file, shown);
	}
	check_budget(NULL, package_size, budget.package, findings);
}
