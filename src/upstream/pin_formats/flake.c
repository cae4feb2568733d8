/* Pins in flake.lock. A node's own name, such as nixpkgs_2, says less than the input's. */
#include "base/str.h"
#include "upstream/pin_formats/readers.h"

/* How many inputs that follow one another are looked through. */
#define MAX_STEPS 64

static char *repository_of(const json_t *locked)
{
	const char *type = json_get_text(locked, "type");
	const char *owner = json_get_text(locked, "owner"), *repo = json_get_text(locked, "repo");
	const char *host = json_get_text(locked, "host")
				   ?: str_equal(type, "gitlab") ? "gitlab.com"
			      : str_equal(type, "sourcehut")    ? "git.sr.ht"
								: "github.com";

	if (!owner || !repo)
		return str_equal(type, "git") ? g_strdup(json_get_text(locked, "url")) : NULL;
	g_autofree char *group = g_uri_unescape_string(owner, NULL);

	return g_strdup_printf("https://%s/%s/%s", host, group ?: owner, repo);
}

static const json_t *inputs_of(const json_t *lock, const char *node)
{
	const json_t *nodes = json_object_get(lock, "nodes");

	return node ? json_object_get(json_object_get(nodes, node), "inputs") : NULL;
}

/* An input is a node's name, or else the way of inputs that leads from the root to one. */
static const char *node_of(const json_t *lock, const json_t *input, int *steps)
{
	const char *node =
		json_is_array(input) ? json_get_text(lock, "root") : json_string_value(input);
	const json_t *step;
	size_t i;

	json_array_foreach(input, i, step) {
		if (++*steps > MAX_STEPS || !json_is_string(step))
			return NULL;
		node = node_of(lock,
			       json_object_get(inputs_of(lock, node), json_string_value(step)),
			       steps);
	}
	return node;
}

static void add_node(const struct pin_text *file, const json_t *lock, const char *node_name,
		     const char *name, enum pin_standing standing)
{
	const json_t *node = json_object_get(json_object_get(lock, "nodes"), node_name);
	const json_t *locked = json_object_get(node, "locked");
	const char *commit = json_get_text(locked, "rev");

	if (!commit || pin_text_is_full(file))
		return;
	g_autofree char *url = repository_of(locked);
	g_autofree char *key = g_strdup_printf("nodes.%s.locked", node_name);
	struct tree_pin *pin = pin_text_add(file, name, url, commit, key);

	pin->resolves = g_strdup(json_get_text(json_object_get(node, "original"), "ref"));
	/* Beside an input `nixpkgs`, one called `nixpkgs-old` goes only by that name. */
	if (pin->alias &&
	    json_object_get(inputs_of(lock, json_get_text(lock, "root")), pin->alias) &&
	    !str_equal(pin->alias, name) && standing == PIN_OF_BUILD)
		str_replace(&pin->alias, g_strdup(name));
	pin->standing = standing;
	pin->classic = true;
	pin->unlisted = standing != PIN_OF_BUILD;
}

bool pin_add_flake_inputs(const struct pin_text *file, const json_t *lock)
{
	const json_t *inputs = inputs_of(lock, json_get_text(lock, "root"));
	g_autoptr(GHashTable) direct = g_hash_table_new(g_str_hash, g_str_equal);
	const char *name;
	json_t *value;

	if (!inputs)
		return false;
	json_object_foreach((json_t *)inputs, name, value) {
		const char *node = node_of(lock, value, &(int){ 0 });

		if (node) {
			add_node(file, lock, node, name, PIN_OF_BUILD);
			g_hash_table_add(direct, (char *)node);
		}
	}
	json_object_foreach(json_object_get(lock, "nodes"), name, value)
		if (!g_hash_table_contains(direct, name))
			add_node(file, lock, name, name, PIN_SECONDARY);
	return true;
}
