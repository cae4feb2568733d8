# A small project to build: an upstream repository, its pin, and a runtime with an optional profiler.
# Every script appends its name to $RAN, which shows what really ran.

make_project() {
	export RAN=$PWD/ran
	echo one | put upstream/data
	commit_all upstream >/dev/null
	git -C upstream tag v1.0
	put VERSIONS <<-EOF
		[pin up]
		url = upstream
		track = main
		tie = true

		[nightly]
		channel = ./channel
		label = nightly
	EOF
	pkgtool pin -q >/dev/null
	put recipes/app/recipe.yaml <<'EOF'
recipe: {name: app, version: "${{ up_version }}"}
source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
build:
  variant: {ignore_keys: [up_url]}
outputs:
  - package: {name: runtime}
    build: {script: runtime.sh}
  - package: {name: profiler}
    build: {script: profiler.sh}
    requirements:
      run: ["runtime ==${{ up_version }}"]
    tests:
      - script: check.sh
about: {summary: first}
extra:
  pkgtool: {optional: [profiler]}
EOF
	local name
	for name in runtime profiler; do
		put "recipes/app/$name.sh" <<-EOF
			echo $name >>'$RAN'
			install -D data "\$PREFIX/share/$name/data"
		EOF
	done
	put recipes/app/check.sh <<-EOF
		echo check >>'$RAN'
		cmp "\$PREFIX/share/runtime/data" "\$PREFIX/share/profiler/data"
	EOF
}

# ran: the scripts that have run since the last call, on one line.
ran() {
	touch "$RAN"
	xargs <"$RAN"
	: >"$RAN"
}

move_upstream() {
	echo more >>upstream/data
	commit_all upstream >/dev/null
}

# statuses [OUTPUT]: "NAME=STATUS ..." for the set's steps.
statuses() {
	jq -r '[.steps[] | "\(.name)=\(.status)"] | join(" ")' "${1:-output}/set.json"
}

# package NAME [OUTPUT]: the path of the set's package.
package() {
	echo "${2:-output}/$(jq -r --arg name "$1" 'first(.packages[] | select(.name == $name)).path' "${2:-output}/set.json")"
}

# member PACKAGE PATH: print one file of a package.
member() {
	local part=pkg
	[[ $2 != info/* ]] || part=info
	unzip -p "$1" "$part-*" | zstd -dq --long=27 | tar -xO "$2"
}

# listed CHANNEL: the names in its indexes, sorted, on one line.
listed() {
	cat "$1"/*/repodata.json | jq -r '.["packages.conda"][].name' | sort | xargs
}

# tree_digest FOLDER...: changes when any file does.
tree_digest() {
	find "$@" -type f ! -name '*lock' -print0 | sort -z | xargs -0 sha256sum | sha256sum
}
