#include "cli/commands/peer_options.h"

const struct option_spec implied_options[] = {
	{ "experimental", 0, OPTION_FLAG, NULL,
	  "No effect: every feature of recipes is always on" },
	{ "no-build-id", 0, OPTION_FLAG, NULL,
	  "No effect: a step's folder never has a time in its name" },
	{ 0 },
};

#define NONE "there is no equivalent"
#define NEEDLESS "leave it out: "

const struct lacking_option peer_options[] = {
	/* Rendering. */
	{ "--host-platform", "use --target-platform" },
	{ "--exclusive-config-file --exclusive-config-files -e",
	  "use -m FILE; --ignore-recipe-variants leaves out the files beside a recipe" },
	{ "--check --output --no-source -n",
	  "`pkgtool build --render-only` checks the recipes, and prints each output's name, "
	  "version and build string" },
	{ "--with-solve", NONE "; `pkgtool build --render-only` renders without solving" },
	{ "--append-file --clobber-file --bootstrap",
	  NONE "; let the recipe read a --variant or a variable" },
	{ "--build-string-prefix --old-build-string", NONE "; set build.string in the recipe" },
	{ "--noarch-build-platform", NONE "; use build.skip in the recipe, or --without NAME" },

	/* Solving. */
	{ "--override-channels -O", NEEDLESS "with -c, the channels of your condarc are not used" },
	{ "--use-local", NEEDLESS "the packages in --output-dir are always used" },
	{ "--use-channeldata", NEEDLESS "pkgtool finds each package's run exports itself" },
	{ "--exclude-newer --extra-deps",
	  NONE "; state the versions in the recipe or a variant file" },
	{ "--config-file --allow-insecure-host --repodata-fn --repodata-use-zst "
	  "--no-repodata-use-zst --repodata-use-shards --no-repodata-use-shards",
	  NONE "; channels, mirrors and certificates are set in your condarc" },

	/* Running. */
	{ "--skip-existing", NEEDLESS "a step whose inputs are unchanged comes from the cache" },
	{ "--croot", "use --build-root" },
	{ "--cache-dir", "set $PKGTOOL_CACHE" },
	{ "--output-folder", "use --output-dir" },
	{ "--keep-old-work --no-remove-work-dir", "use --keep-build" },
	{ "--dirty --source -s --build-only -b --post",
	  "`pkgtool debug STEP` opens a shell among a step's sources, and --run runs its script" },
	{ "--build-id-pat", NEEDLESS "a step's folder is named for its output and variant" },
	{ "--prefix-length --prefix-length-fallback --no-prefix-length-fallback",
	  NONE "; the host prefix is always 255 bytes long" },
	{ "--merge-build-host", "set build.merge_build_and_host_envs in a recipe.yaml, or "
				"build.merge_build_host in a meta.yaml" },
	{ "--env-isolation --no-activate",
	  NONE "; scripts get a clean, activated environment, to which --env NAME=VALUE adds" },
	{ "--suppress-variables",
	  "list such variables under the script's `secrets` in a recipe.yaml" },
	{ "--allow-network", "with --sandbox, set extra.pkgtool.network in the recipe" },
	{ "--allow-read --allow-read-execute --allow-read-write --overwrite-default-sandbox-config",
	  NONE "; --sandbox shows a script only what its cache key covers" },
	{ "--compression-threads --io-concurrency-limit",
	  NEEDLESS "a step uses its share of the cores, which -j divides" },
	{ "--no-locking --no-lock --allow-symlinks-on-windows", NONE },

	/* Packaging, checks and tests. */
	{ "--zstd-compression-level", "use --package-format conda:LEVEL" },
	{ "--error-prefix-in-binary --error-overlinking --strict-verify",
	  "--strict makes every warning about a package an error" },
	{ "--error-overdepending",
	  "set build.dynamic_linking.overdepending_behavior to error in a recipe.yaml" },
	{ "--no-error-overlinking --no-error-overdepending",
	  NEEDLESS "only --strict or the recipe makes these errors" },
	{ "--verify --no-verify", NEEDLESS "packages are always checked" },
	{ "--no-test", "use --test skip" },
	{ "-t", "use `pkgtool test PACKAGE`" },
	{ "--package-file -p", "name the package without an option, as in `pkgtool test PACKAGE`" },
	{ "--test-index --test-run-post --long-test-prefix --no-long-test-prefix "
	  "--no-copy-test-source-files",
	  NONE },

	/* Reporting and uploading. */
	{ "--verbose -v --debug",
	  "each step's log is in logs/ of the output directory, and --explain says why it ran" },
	{ "--log-style --wrap-log-lines", NONE "; --json prints the result as JSON, and -q less" },
	{ "--color --color-build-log", "colour is for terminals only, and $NO_COLOR turns it off" },
	{ "--markdown-summary --stats-file",
	  "set.json in the output directory has each step's result, time and memory" },
	{ "--no-anaconda-upload", NEEDLESS "`pkgtool build` uploads nothing" },
	{ "--token --user --label --no-force-upload",
	  "`pkgtool publish DIR --to CHANNEL --label LABEL` uploads, with a stored login or a "
	  "token from the environment" },
	{ "--sign --sign-with --identity", "`pkgtool publish --sign-key FILE` signs a set" },
	{ "--password --repository", NONE "; pkgtool does not upload to PyPI" },
	{ 0 },
};
