# shellcheck shell=bash
# which-commit on a large package, in a large index, and by inference from a long history.

put_recipe() {
	mkdir -p recipe
	cat >recipe/recipe.yaml <<-END
		package: {name: large, version: "1"}
		source: {git: $PWD/project, tag: v1.0.dev}
		build: {script: "head -c $((36 * SCALE))M /dev/urandom >\$PREFIX/data"}
	END
}

# The size of Legate's: 5,000 commits of 2,000 files, 120 of which may hold a pin.
write_history() {
	awk -v commits=$((5000 * SCALE)) '
	function file(path, text) { printf "M 644 inline %s\ndata %d\n%s\n", path, length(text), text }
	BEGIN {
		for (n = 0; n < commits; n++) {
			printf "commit refs/heads/main\ncommitter a <a@example.invalid> %d +0000\ndata 0\n", 1.6e9 + n
			for (i = 0; n == 0 && i < 2000; i++)
				file(sprintf("src/%d/%d.%s", i % 100, i, i < 120 ? "cmake" : "c"), sprintf("set(X %02000d)", i))
			file("versions.json", sprintf("{\"engine\": {\"git_url\": \"e\", \"git_tag\": \"%040d\"}}", n))
			if (n % 500 == 0)
				printf "reset refs/tags/v%d.0.dev\nfrom refs/heads/main\n", n / 500 + 1
		}
	}' | git -C project fast-import --quiet
}

# 300 MB of other packages' records around the one that is wanted.
write_index() {
	local file=${1##*/}
	mkdir -p big/linux-64
	cp "$1" big/linux-64/
	{
		echo '{"packages": {}, "packages.conda": {'
		awk 'BEGIN { for (i = 0; i < 600000; i++) printf "\"p%d-1-0.conda\": {\"name\": \"p%d\", " \
			"\"version\": \"1\", \"build\": \"0\", \"depends\": [\"%0400d\"]},\n", i, i, i }'
		jq -c --arg file "$file" '."packages.conda" | {($file): .[$file]}' output/linux-64/repodata.json | cut -c2-
		echo '}'
	} >big/linux-64/repodata.json
}

git init -q -b main project
write_history
put_recipe
rattler-build build -q -r recipe -c "$PWD/output" --package-format conda:1 >build.log 2>&1 || die "$(cat build.log)"
package=$(echo output/linux-64/large-1-*.conda)
compare_times "\`which-commit\` on a $((36 * SCALE)) MB package, against \`package inspect\`" \
	"$(seconds 30 "pkgtool which-commit $package")" \
	"$(seconds 30 "rattler-build package inspect $package")" "within 2×"

inferred="pkgtool which-commit --offline --history project --upstream engine"
row "\`which-commit\` inferred from a tag" "$(printf '%.3f s' "$(seconds 10 "$inferred demo==5.0.dev")")" "" "" "under 0.5 s"
row "the same for a dev build, before $((5000 * SCALE)) commits" \
	"$(printf '%.3f s' "$(seconds 10 "$inferred demo-1.0.dev236")")" "" "" "under 0.5 s"

write_index "$package"
row "\`which-commit\` in a 300 MB index" "$(printf '%.3f s, %d MiB' \
	"$(seconds 3 "pkgtool which-commit large -c ./big")" "$(peak_mib pkgtool which-commit large -c ./big)")" "" "" ""
