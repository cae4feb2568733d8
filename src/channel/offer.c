#include "channel/offer.h"

#include "base/str.h"

GPtrArray *offer_builds(const struct set *set, const struct set_package *like, const char *platform)
{
	GPtrArray *builds = g_ptr_array_new();

	for (guint i = 0; i < set->packages->len; i++) {
		struct set_package *package = set->packages->pdata[i];

		if (set_packages_are_one_product(package, like) &&
		    (!platform || set_package_is_for(package, platform)))
			g_ptr_array_add(builds, package);
	}
	return builds;
}

static GPtrArray *platforms_without(const struct set *set, const struct set_package *like)
{
	GPtrArray *platforms = strings_new();

	for (const char *const *platform = strings_vector(set->platforms); *platform; platform++) {
		g_autoptr(GPtrArray) builds = offer_builds(set, like, *platform);

		if (!builds->len)
			strings_add(platforms, *platform);
	}
	return platforms;
}

GPtrArray *offer_platforms_without(const struct set *set, const char *name)
{
	return platforms_without(set,
				 &(struct set_package){ &(struct package_record){ .name = name } });
}

/* For each product of one kind that the platform has, a list of its builds. */
static GPtrArray *find_offered(const struct set *set, enum installer installer,
			       const char *platform)
{
	bool wheels = installer == INSTALLER_PIP;
	g_autoptr(GPtrArray) products = set_products(set);
	GPtrArray *offered = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < products->len && offered->len < OFFER_MOST_NAMED; i++) {
		const struct set_package *product = products->pdata[i];
		g_autoptr(GPtrArray) builds =
			product->is_wheel == wheels ? offer_builds(set, product, platform) : NULL;

		if (builds && builds->len)
			g_ptr_array_add(offered, g_steal_pointer(&builds));
	}
	return offered;
}

/* Among several variants the solver chooses, but not those of a later build of this version. */
static char *conda_spec(const GPtrArray *builds)
{
	const struct set_package *first = builds->pdata[0];
	const char *name = first->record->name;
	g_autofree char *ending = g_strdup_printf("_%lld", (long long)first->record->build_number);

	if (builds->len == 1)
		return g_strdup_printf("%s=%s=%s", name, first->record->version,
				       first->record->build);
	for (guint i = 0; i < builds->len; i++)
		if (!g_str_has_suffix(((const struct set_package *)builds->pdata[i])->record->build,
				      ending))
			return g_strdup_printf("%s==%s", name, first->record->version);
	return g_strdup_printf("%s=%s=*%s", name, first->record->version, ending);
}

/* Likewise, where variants have local versions of their own. */
static char *pip_spec(const GPtrArray *builds)
{
	const struct package_record *first = ((const struct set_package *)builds->pdata[0])->record;
	bool differ = false;

	for (guint i = 1; i < builds->len; i++)
		differ |=
			!str_equal(((const struct set_package *)builds->pdata[i])->record->version,
				   first->version);
	return g_strdup_printf("%s==%.*s", first->name,
			       (int)strcspn(first->version, differ ? "+" : ""), first->version);
}

GPtrArray *offer_command(const struct set *set, enum installer installer, const char *platform,
			 const char *label_url)
{
	g_autoptr(GPtrArray) offered = find_offered(set, installer, platform);
	g_autofree char *index_url = g_strconcat(label_url, "/simple", NULL);
	bool is_pip = installer == INSTALLER_PIP;

	if (!offered->len)
		return NULL;
	GPtrArray *words = strings_new();

	strings_add_all(words, is_pip ? STRV("pip", "install", "--index-url", index_url)
				      : STRV("conda", "install", "-c", label_url));
	for (guint i = 0; i < offered->len; i++) {
		char *spec = is_pip ? pip_spec(offered->pdata[i]) : conda_spec(offered->pdata[i]);

		/* A name that begins with a dash must not be taken for an option. */
		if (*spec == '-')
			strings_add_unique(words, "--");
		g_ptr_array_add(words, spec);
	}
	return words;
}

bool offer_is_uniform(const struct set *set, enum installer installer)
{
	if (set->platforms->len < 2)
		return true;
	g_autoptr(GPtrArray) offered = find_offered(set, installer, NULL);

	for (guint i = 0; i < offered->len; i++) {
		const GPtrArray *builds = offered->pdata[i];
		g_autoptr(GPtrArray) without = platforms_without(set, builds->pdata[0]);

		if (without->len)
			return false;
	}
	return true;
}
