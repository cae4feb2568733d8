#include "upstream/pins/starter.h"

#include "base/atomic_file.h"
#include "base/fs.h"
#include "base/repo_url.h"
#include "base/str.h"
#include "upstream/git/repo.h"
#include "upstream/git/run.h"
#include "upstream/pins/ini.h"
#include "upstream/pins/pins.h"

#define PRACTICE_FOLDER "upstream"
#define PRACTICE_NAME "example"
#define NAME_MAX_LENGTH 40

static const char versions_format[] =
	"# `pkgtool pin` moves the commit to the tip of the tracked branch. Review it like any "
	"change.\n"
	"[pin %s]\n"
	"%s"
	"# Packages built from this pin can only be installed with others of the same commit.\n"
	"tie = true\n"
	"\n" STARTER_NIGHTLY;

/* @NAME@ is the project's name, and @KEY@ the same as it begins a variable. */
static const struct template
{
	const char *path, *text;
	bool may_exist; /* and is then left as it is */
}
templates[] = {
	{ "recipes/@NAME@/recipe.yaml",
	  "# The pin in VERSIONS gives @KEY@_url, @KEY@_commit and @KEY@_version.\n"
	  "recipe:\n"
	  "  name: \"@NAME@\"\n"
	  "\n"
	  "build:\n"
	  "  variant:\n"
	  "    ignore_keys: [@KEY@_url]\n"
	  "\n"
	  "outputs:\n"
	  "  - package:\n"
	  "      name: \"@NAME@\"\n"
	  "      version: ${{ @KEY@_version }}\n"
	  "    source:\n"
	  "      git: ${{ @KEY@_url }}\n"
	  "      rev: ${{ @KEY@_commit }}\n"
	  "    build:\n"
	  "      script: build-runtime.sh\n"
	  "    tests:\n"
	  "      - script: '\"$PREFIX/bin/@NAME@\"'\n"
	  "\n"
	  "  # The profiler is compiled here, where no version is known. If its source has a\n"
	  "  # pin of its own, name that below: a new runtime then needs no new compile.\n"
	  "  - staging:\n"
	  "      name: @NAME@-profiler-build\n"
	  "    source:\n"
	  "      git: ${{ @KEY@_url }}\n"
	  "      rev: ${{ @KEY@_commit }}\n"
	  "    build:\n"
	  "      script: build-profiler.sh\n"
	  "\n"
	  "  - package:\n"
	  "      name: @NAME@-profiler\n"
	  "      version: ${{ @KEY@_version }}\n"
	  "    inherit: @NAME@-profiler-build\n"
	  "    requirements:\n"
	  "      run:\n"
	  "        - @NAME@ ==${{ @KEY@_version }}\n"
	  "    tests:\n"
	  "      # The profiler must read a log that tonight's runtime wrote.\n"
	  "      - script: '\"$PREFIX/bin/@NAME@\" | @NAME@-profiler'\n"
	  "\n"
	  "about:\n"
	  "  summary: A runtime and its profiler, from one upstream commit\n"
	  "\n"
	  "extra:\n"
	  "  pkgtool:\n"
	  "    # If the profiler fails, the runtime is kept, and the set is marked incomplete.\n"
	  "    optional: [@NAME@-profiler]\n" },
	{ "recipes/@NAME@/build-runtime.sh",
	  "# Runs in a checkout of the pinned commit. What it installs in $PREFIX is the package.\n"
	  "# Replace the example with the real build, such as:\n"
	  "#   cmake -S . -B build -DCMAKE_INSTALL_PREFIX=\"$PREFIX\"\n"
	  "#   cmake --build build --parallel \"$CPU_COUNT\" --target install\n"
	  "mkdir -p \"$PREFIX/bin\"\n"
	  "cat >\"$PREFIX/bin/@NAME@\" <<EOF\n"
	  "#!/bin/sh\n"
	  "echo \"log format $(git rev-parse HEAD)\"\n"
	  "EOF\n"
	  "chmod +x \"$PREFIX/bin/@NAME@\"\n" },
	{ "recipes/@NAME@/build-profiler.sh",
	  "# A step of its own, with a clean checkout of the same commit.\n"
	  "# Replace the example with the real build.\n"
	  "mkdir -p \"$PREFIX/bin\"\n"
	  "cat >\"$PREFIX/bin/@NAME@-profiler\" <<EOF\n"
	  "#!/bin/sh\n"
	  "grep -x \"log format $(git rev-parse HEAD)\"\n"
	  "EOF\n"
	  "chmod +x \"$PREFIX/bin/@NAME@-profiler\"\n" },
	{ ".gitignore", "/output/\n/channel/\n/" PRACTICE_FOLDER "/\n", true },
};

struct starter {
	const char *folder;
	char *name;
	GPtrArray *created; /* string list of full paths, to take back after a failure */
};

/* No separator is next to another, or comes last. */
char *starter_name(const char *url)
{
	g_autofree char *location = repo_url_locate(url, ".");
	g_autofree char *base = repo_url_base_name(location);
	g_autofree char *lower = g_strcanon(g_ascii_strdown(base, -1), PIN_NAME_CHARACTERS, '-');
	g_autofree char *cut =
		g_strndup(strpbrk(lower, G_CSET_a_2_z) ?: "runtime", NAME_MAX_LENGTH);
	GString *name = g_string_new(NULL);

	for (const char *next = cut; *next; next++)
		if (g_ascii_isalnum(*next) || g_ascii_isalnum(next[1]))
			g_string_append_c(name, *next);
	return g_string_free(name, false);
}

static char *fill_in(const char *text, const char *name)
{
	g_autofree char *key = g_strdelimit(g_strdup(name), "-", '_');
	GString *filled = g_string_new(text);

	g_string_replace(filled, "@NAME@", name, 0);
	g_string_replace(filled, "@KEY@", key, 0);
	return g_string_free(filled, false);
}

static bool is_taken(const struct starter *starter, const char *relative)
{
	g_autofree char *path = path_join(starter->folder, relative);

	return fs_exists(path);
}

static GPtrArray *plan_files(const struct starter *starter, bool practice, GError **error)
{
	g_autoptr(GPtrArray) files = strings_new();

	strings_add(files, VERSIONS_FILE_NAME);
	for (size_t i = 0; i < G_N_ELEMENTS(templates); i++)
		if (!templates[i].may_exist || !is_taken(starter, templates[i].path))
			g_ptr_array_add(files, fill_in(templates[i].path, starter->name));
	if (practice)
		strings_add(files, PRACTICE_FOLDER);
	for (unsigned i = 0; i < files->len; i++) {
		if (!is_taken(starter, files->pdata[i]))
			continue;
		fail(error, ERR_INVALID, "%s exists already", (char *)files->pdata[i]);
		return or_null(fail_hint(error, "run `pkgtool init` in an empty folder"));
	}
	return g_steal_pointer(&files);
}

/* Notes the topmost folder or file that writing `relative` will create. */
static void note_creation(struct starter *starter, const char *relative)
{
	g_autofree char *parent = g_path_get_dirname(relative);

	if (is_taken(starter, parent))
		g_ptr_array_add(starter->created, path_join(starter->folder, relative));
	else
		note_creation(starter, parent);
}

static bool write_file(struct starter *starter, const char *relative, const char *text,
		       GError **error)
{
	g_autofree char *path = path_join(starter->folder, relative);

	note_creation(starter, relative);
	return atomic_write(path, text, strlen(text), 0, error);
}

static bool create_practice_repository(struct starter *starter, GError **error)
{
	g_autofree char *relative = path_join(starter->folder, PRACTICE_FOLDER);
	g_autofree char *path = path_resolve(relative);

	return write_file(starter, PRACTICE_FOLDER "/README.md",
			  "An upstream to practise on. Commit here, then run `pkgtool nightly` "
			  "again.\n",
			  error) &&
	       run_git_quietly(path, STRV("init", "--quiet", "--initial-branch=main"), error) &&
	       run_git_quietly(path, STRV("add", "--force", "README.md"), error) &&
	       run_git_quietly(path,
			       STRV("-c", "user.name=pkgtool", "-c",
				    "user.email=pkgtool@example.invalid", "commit", "--quiet",
				    "--no-gpg-sign", "--message=Start"),
			       error) &&
	       run_git_quietly(path, STRV("tag", "--no-sign", "v0.1.0"), error);
}

/* A bare repository's HEAD often names a branch that was never pushed. */
static char *branch_to_track(const char *location, GError **error)
{
	g_autoptr(Repo) repo = repo_open(location, error);

	if (!repo || !repo_fetch(repo, error))
		return NULL;
	g_autoptr(GPtrArray) branches = repo_branches(repo);
	char *branch = repo_default_branch(repo);

	for (const char *const *usual = STRV("main", "master"); !branch && *usual; usual++) {
		g_autofree char *commit = repo_lookup(repo, *usual);

		branch = commit ? g_strdup(*usual) : NULL;
	}
	if (branch)
		return branch;
	return g_strdup(branches->len ? ((struct repo_ref *)branches->pdata[0])->name : "HEAD");
}

char *starter_lines(const char *folder, const char *url, GError **error)
{
	g_autofree char *location = repo_url_locate(url, folder);
	g_autofree char *branch = branch_to_track(location, error);

	if (!branch)
		return NULL;
	g_autofree char *url_value = ini_spell(url);
	g_autofree char *branch_value = ini_spell(branch);

	return g_strdup_printf(
		"url = %s\n"
		"# A branch, or a tag pattern such as v24.*. Without it the pin is frozen.\n"
		"track = %s\n",
		url_value, branch_value);
}

struct versions_file *starter_pin(const char *folder, const char *draft, const char *const *names,
				  GError **error)
{
	g_autofree char *path = path_join(folder, VERSIONS_FILE_NAME);
	g_autoptr(TextFile) text = text_file_from_bytes(path, draft, strlen(draft), error);
	g_autoptr(VersionsFile) file = text ? versions_file_parse(text, error) : NULL;
	g_autoptr(GPtrArray) moves = file ? pins_update(file, names, NULL, error) : NULL;

	return moves ? g_steal_pointer(&file) : NULL;
}

static char *pinned_versions(const struct starter *starter, const char *url, GError **error)
{
	g_autofree char *lines = starter_lines(starter->folder, url, error);

	if (!lines)
		return NULL;
	g_autofree char *draft = g_strdup_printf(versions_format, starter->name, lines);
	g_autoptr(VersionsFile) file = starter_pin(starter->folder, draft, NULL, error);

	return file ? versions_file_render(file) : NULL;
}

static bool write_project(struct starter *starter, const char *url, bool dry_run, GError **error)
{
	if (!url && (dry_run || !create_practice_repository(starter, error)))
		return dry_run;
	g_autofree char *versions =
		pinned_versions(starter, url ? url : "./" PRACTICE_FOLDER, error);

	if (!versions || dry_run)
		return versions != NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
		g_autofree char *path = fill_in(templates[i].path, starter->name);
		g_autofree char *text = fill_in(templates[i].text, starter->name);

		if (!is_taken(starter, path) && !write_file(starter, path, text, error))
			return false;
	}
	return write_file(starter, VERSIONS_FILE_NAME, versions, error);
}

GPtrArray *starter_write(const char *folder, const char *url, bool dry_run, GError **error)
{
	g_autofree char *name = url ? starter_name(url) : g_strdup(PRACTICE_NAME);
	g_autoptr(GPtrArray) created = strings_new();
	struct starter starter = { folder, name, created };
	g_autoptr(GPtrArray) files = plan_files(&starter, !url, error);

	if (!files || !write_project(&starter, url, dry_run, error)) {
		for (unsigned i = 0; i < created->len; i++)
			fs_remove(created->pdata[i], NULL);
		return NULL;
	}
	return g_steal_pointer(&files);
}
