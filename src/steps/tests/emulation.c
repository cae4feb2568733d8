/*
 * Without a binfmt handler, the kernel refuses a foreign program whoever asks for it: the test's
 * native shell, `xargs`, a `#!` line or another emulated program. So with an emulator, each program
 * of the environment moves aside, and a script in its place passes it to the emulator.
 */
#include "steps/tests/emulation.h"

#include "base/fs.h"
#include "base/glob.h"
#include "base/report.h"
#include "base/str.h"
#include "pack/elf/elf.h"
#include "pack/elf/platform.h"

struct emulation {
	char *platform;
	GPtrArray *emulator; /* see test_machine_emulator */
	char *emulator_folder, *library_root;
	struct foreign_programs programs;
};

void emulation_free(struct emulation *emulation)
{
	if (!emulation)
		return;
	g_free(emulation->platform);
	g_clear_pointer(&emulation->emulator, g_ptr_array_unref);
	g_free(emulation->emulator_folder);
	g_free(emulation->library_root);
	g_free(emulation);
}

/* A library may be startable too, as libcap is, but it must stay loadable. */
static bool is_foreign_program(const struct walk_entry *entry, const char *platform)
{
	return S_ISREG(entry->info.st_mode) && (entry->info.st_mode & S_IXUSR) &&
	       !glob_matches("*.so{,.*}", strrchr(entry->path, '/') + 1) &&
	       elf_platforms_agree(elf_file_platform(entry->path), platform) &&
	       elf_file_is_program(entry->path);
}

/* QEMU_ARGV0 keeps the name that it was called by, by which Python finds itself again. */
static char *starter_text(const struct emulation *emulation, const char *program)
{
	g_autofree char *emulator = str_shell_command(strings_vector(emulation->emulator));
	g_autofree char *word = str_shell_word(program);
	GString *text = g_string_new("#!/bin/sh\n");

	if (emulation->library_root) {
		g_autofree char *root = str_shell_word(emulation->library_root);

		g_string_append_printf(text, "export " LIBRARY_ROOT_VARIABLE "=%s\n", root);
	}
	g_string_append_printf(text,
			       "QEMU_ARGV0=\"$0\" QEMU_UNSET_ENV=QEMU_ARGV0 exec %s %s \"$@\"\n",
			       emulator, word);
	return g_string_free(text, false);
}

/* The program stays in its folder, from which its RPATH starts. */
static enum walk_action put_starter(const struct walk_entry *entry, void *data, GError **error)
{
	const struct emulation *emulation = data;

	if (!is_foreign_program(entry, emulation->platform))
		return WALK_CONTINUE;
	const char *name = strrchr(entry->path, '/') + 1;
	g_autofree char *aside =
		g_strdup_printf("%.*s.%s.emulated", (int)(name - entry->path), entry->path, name);
	g_autofree char *text = starter_text(emulation, aside);

	if (rename(entry->path, aside) != 0) {
		fail_errno(error, "cannot move %s aside for the emulator", entry->path);
		return WALK_FAIL;
	}
	return fs_write_scratch(entry->path, text, strlen(text), 0755, error) ? WALK_CONTINUE
									      : WALK_FAIL;
}

static bool put_starters(const char *prefix, void *data, GError **error)
{
	return fs_walk(prefix, put_starter, data, error);
}

/* It is used where the package cache has it: nothing in it depends on a prefix. */
static char *fetch_sysroot(struct solver *solver, struct package_sources sources, GError **error)
{
	g_autofree char *name = g_strconcat("sysroot_", sources.platform, NULL);
	const char *loader = elf_loader_of(sources.platform);
	g_autoptr(GPtrArray) specs = strings_new();

	strings_add(specs, name);
	sources.platform = NULL;
	g_autoptr(Environment) environment = solver_solve(solver, specs, &sources, error);
	const struct env_package *package =
		environment ? environment_find(environment, name) : NULL;
	g_autofree char *folder = package ? solver_fetch_one(solver, package, error) : NULL;
	g_autoptr(GPtrArray) names = folder ? fs_list(folder, error) : NULL;

	for (guint i = 0; names && i < names->len; i++) {
		g_autofree char *root = path_join(folder, names->pdata[i], "sysroot");
		g_autofree char *path = path_join(root, loader);

		if (fs_is_file(path))
			return g_steal_pointer(&root);
	}
	return *error ? NULL : or_null(fail(error, ERR_NOT_FOUND, "%s has no %s", name, loader));
}

/* Static programs need none, so its absence is left for a test to run into. */
static char *find_library_root(const struct emulation *emulation, struct solver *solver,
			       const struct package_sources *sources, const char *const *extra_env)
{
	const char *given = g_environ_getenv((char **)extra_env, LIBRARY_ROOT_VARIABLE)
				    ?: g_getenv(LIBRARY_ROOT_VARIABLE);
	const char *loader = elf_loader_of(emulation->platform);
	g_autoptr(GError) failure = NULL;
	guint option;

	if (g_ptr_array_find_with_equal_func(emulation->emulator, "-L", g_str_equal, &option) &&
	    option + 1 < emulation->emulator->len) {
		char **value = (char **)&emulation->emulator->pdata[option + 1];

		str_replace(value, path_resolve(*value));
		return g_strdup(*value);
	}
	if (!str_empty(given))
		return path_resolve(given);
	if (!loader || fs_is_file(loader))
		return NULL;
	char *root = fetch_sysroot(solver, *sources, &failure);

	if (!root)
		report_warning("found no C library for %s: %s\nhint: set " LIBRARY_ROOT_VARIABLE
			       " to a folder that has %s",
			       emulation->platform, failure->message, loader + 1);
	return root;
}

struct emulation *emulation_new(const struct test_machine *machine, struct solver *solver,
				const struct package_sources *sources, const char *const *extra_env,
				GError **error)
{
	g_autoptr(Emulation) emulation = g_new0(struct emulation, 1);

	emulation->platform = g_strdup(sources->platform);
	emulation->emulator = test_machine_emulator(machine, sources->platform, error);
	if (!emulation->emulator)
		return NULL;
	if (emulation->emulator->len)
		emulation->emulator_folder = g_path_get_dirname(emulation->emulator->pdata[0]);
	emulation->library_root = find_library_root(emulation, solver, sources, extra_env);
	emulation->programs = (struct foreign_programs){
		.library_root = emulation->library_root,
		.emulator_folder = emulation->emulator_folder,
		.prepare = emulation->emulator->len ? put_starters : NULL,
		.data = emulation,
	};
	return g_steal_pointer(&emulation);
}

const struct foreign_programs *emulation_programs(const struct emulation *emulation)
{
	return &emulation->programs;
}

void emulation_set_variables(const struct emulation *emulation, struct text_map *variables)
{
	text_map_set(variables, LIBRARY_ROOT_VARIABLE, emulation->library_root);
	if (emulation->emulator->len)
		text_map_take(variables, "CROSSCOMPILING_EMULATOR",
			      str_shell_command(strings_vector(emulation->emulator)));
}
