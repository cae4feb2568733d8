#include "unit.h"

#include "base/fs.h"
#include "base/str.h"
#include "recipe/output/requirement.h"
#include "recipe/render.h"
#include "recipe/saved_output.h"

#define HEAD "recipe: {name: r, version: '1.2'}\noutputs:\n"

static GPtrArray *render(const char *recipe, const char *const *variants)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(TempDir) folder = temp_dir_new(NULL, NULL);
	g_autofree char *path = path_join(folder, "recipe.yaml");
	struct render_options options = { STRV(folder), .machine = "linux-64",
					  .variant_overrides = variants,
					  .target_platforms = STRV("linux-64") };

	assert_true(fs_write_scratch(path, recipe, strlen(recipe), 0644, NULL));
	GPtrArray *outputs = recipe_render(&options, &error);

	assert_no_error(error);
	return outputs;
}

/* "a b(0hp)": each output, with the index and kinds of each of its edges. */
static char *describe(const GPtrArray *outputs)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < outputs->len; i++) {
		const struct output *output = outputs->pdata[i];

		assert_int_equal(output->index, i);
		g_string_append_printf(text, "%s%s", i ? " " : "", output->name);
		for (guint j = 0; j < output->edges->len; j++) {
			const struct output_edge *edge =
				&g_array_index(output->edges, struct output_edge, j);

			g_string_append_printf(text, "(%zu", edge->target->index);
			for (unsigned bit = 0; edge->kinds >> bit; bit++)
				if (edge->kinds >> bit & 1)
					g_string_append_c(text, "bhrtxsp"[bit]);
			g_string_append_c(text, ')');
		}
	}
	return g_string_free(text, false);
}

TEST(needs_come_first)
{
	g_autoptr(GPtrArray) outputs = render(
		HEAD "- {package: {name: a}, requirements: {build: [b], host: [c >=2], run: [d]}}\n"
		     "- {package: {name: b}, tests: [{script: x, requirements: {run: [c, b]}}]}\n"
		     "- {package: {name: c}, requirements: {run_constraints: [a]}}\n"
		     "- {package: {name: d}, inherit: s}\n"
		     "- {staging: {name: s}}\n"
		     "- {staging: {name: unused}}\n",
		NULL);

	assert_owned_string(describe(outputs), "c b(0t) s d(2s) a(1b)(3r)");
}

TEST(a_cycle_of_run_requirements_yields_to_a_host_one)
{
	g_autoptr(GPtrArray) outputs =
		render(HEAD "- {package: {name: a}, requirements: {run: [b]}}\n"
			    "- {package: {name: b}, requirements: {host: [a]}}\n",
		       NULL);

	assert_owned_string(describe(outputs), "a(1r) b(0h)");
}

TEST(edges_join_agreeing_variants)
{
	g_autoptr(GPtrArray) outputs =
		render(HEAD "- {package: {name: lib}, requirements: {host: [mpi]}}\n"
			    "- {package: {name: same}, requirements: {host: [mpi, lib]}}\n"
			    "- {package: {name: any}, requirements: {run: [lib ==1.2]}}\n"
			    "- {package: {name: exact}, requirements: {run: [\"${{ "
			    "pin_subpackage('lib', exact=True) }}\"]}}\n",
		       STRV("mpi=3,4", "unused=1,2"));

	assert_owned_string(describe(outputs),
			    "lib lib same(0h) same(1h) any(0r)(1r) exact(0rxp) exact(1rxp)");
	const struct output *lib = outputs->pdata[1], *exact = outputs->pdata[6];
	const struct requirement *mpi = lib->recipe->requirements[REQUIRES_HOST]->pdata[0];
	g_autofree char *pinned = g_strconcat("lib ==1.2 ", lib->build_string, NULL);

	assert_owned_string(requirement_spec(lib, mpi, true), "mpi 4.*");
	assert_owned_string(requirement_spec(lib, mpi, false), "mpi");
	assert_owned_string(
		requirement_spec(exact, exact->recipe->requirements[REQUIRES_RUN]->pdata[0], false),
		pinned);
}

TEST(a_stage_passes_its_variant_on)
{
	g_autoptr(GPtrArray) outputs = render(
		"build: {number: 3, variant: {ignore_keys: [url]}}\n" HEAD
		"- {staging: {name: first}, source: {git: '${{ url }}', rev: '${{ rev }}'}}\n"
		"- {staging: {name: second}, inherit: first}\n"
		"- {package: {name: a}, inherit: {from: second, run_exports: false}}\n",
		STRV("url=u", "rev=x,y"));

	assert_owned_string(describe(outputs), "first first second(0s) second(1s) a(2s) a(3s)");
	const struct output *a = outputs->pdata[5];

	assert_string_equal(a->hash_input, "{\"rev\": \"y\", \"target_platform\": \"linux-64\"}");
	assert_string_equal(json_get_text(a->used, "url"), "u");
	assert_int_equal(a->build_number, 3);
	assert_false(a->inherits_run_exports);
}

TEST(scripts_expand_late_also_once_restored)
{
	g_autoptr(GPtrArray) outputs = render("context: {n: 2}\npackage: {name: a, version: '1'}\n"
					      "build:\n  noarch: generic\n  script: ${{ PYTHON }} "
					      "${{ n + 1 }} ${{ key }} ${#x}\n",
					      STRV("key=k"));
	const struct output *output = outputs->pdata[0];
	const struct written_text *script = output->recipe->script.lines->pdata[0];
	g_autoptr(TextMap) late = text_map_new();
	g_autoptr(json_t) saved = output_save(output);
	g_autoptr(Output) restored = output_restore(saved, "/x/recipe.yaml", NULL, NULL);
	g_autoptr(GError) error = NULL;

	text_map_set(late, "PYTHON", "/bin/python");
	assert_int_equal(script->where.line, 5);
	assert_owned_string(restored->recipe->expand(restored, *script, late, NULL),
			    "/bin/python 3 k ${#x}");
	assert_string_equal(restored->subdir, "noarch");
	assert_string_equal(restored->build_string, output->build_string);
	json_set_text(saved, "name", "../a");
	assert_null(output_restore(saved, "/x/recipe.yaml", NULL, &error));
	assert_error_says(error, "damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(needs_come_first),
		cmocka_unit_test(a_cycle_of_run_requirements_yields_to_a_host_one),
		cmocka_unit_test(edges_join_agreeing_variants),
		cmocka_unit_test(a_stage_passes_its_variant_on),
		cmocka_unit_test(scripts_expand_late_also_once_restored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
