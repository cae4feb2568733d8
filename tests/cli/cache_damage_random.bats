#!/usr/bin/env bats
# slow
# Whichever file of the cache is damaged, and however, every command gives a cold cache's result.
# tests/support/damage_cache.py names the variables that set the seed and the number of rounds.

load ../support/common
load ../support/servers

setup() {
	isolate
	need nginx micromamba
	export CONDA_PKGS_DIRS=$BATS_TEST_TMPDIR/pkgs
	# With the same commits, a seed always meets the same objects.
	export GIT_AUTHOR_DATE=2024-06-01T12:00:00Z GIT_COMMITTER_DATE=2024-06-01T12:00:00Z
	mkdir www
	start_nginx "$PWD/www"
}

teardown() { stop_servers; }

# The engine is served as a pack. The runtime, which pins it, is local and has loose objects.
make_upstreams() {
	echo old | put engine/data
	commit_all engine && git -C engine tag -a -m release v2.0
	echo new | put engine/data
	jq -n --arg url "$NGINX_URL/engine.git" --arg tag "$(commit_all engine)" \
		'{packages: {engine: {git_url: $url, git_tag: $tag}}}' | put runtime/versions.json
	git clone -q --bare engine www/engine.git
	git -C www/engine.git repack -qad
	commit_all runtime && git -C runtime tag v1.0
	commit_all runtime && git -C runtime tag tested
}

make_served_files() {
	put library/recipe.yaml <<-'EOF'
		package: {name: library, version: "3"}
		source: {git: ../engine}
		build: {script: 'cp data "$PREFIX/library"'}
		requirements: {run_exports: [library >=3]}
	EOF
	pkgtool build -q --offline -r library --output-dir www/deps
	seq 1000 >www/table.txt
}

make_recipe() {
	put project/VERSIONS <<-EOF
		[pin runtime]
		url = $PWD/runtime
		track = main
		[pin engine]
		from = runtime:versions.json
		[nightly]
		channel = ./channel
	EOF
	put project/recipes/app/recipe.yaml <<EOF
recipe: {name: app, version: "\${{ runtime_version }}"}
outputs:
  - staging: {name: all}
    source:
      - {git: "\${{ runtime_url }}", rev: "\${{ runtime_commit }}", target_directory: runtime}
      - {git: "\${{ engine_url }}", rev: "\${{ engine_commit }}", target_directory: engine}
      - {url: "$NGINX_URL/table.txt", sha256: "$(sha256sum <www/table.txt | cut -c-64)"}
    requirements: {host: [library]}
    build:
      script:
        - git -C runtime log --patch --decorate >seen
        - git -C engine log --patch --decorate >>seen
        - cat seen table.txt "\$PREFIX/library" >"\$PREFIX/seen"
  - {package: {name: app}, inherit: all}
EOF
}

@test "damage to any file of the cache changes no result" {
	make_upstreams
	make_served_files
	make_recipe
	cd project
	run -0 python3 -B "$REPO/tests/support/damage_cache.py" "$NGINX_URL/deps" library=3 -c "$NGINX_URL/deps"
	echo "# ${output//$'\n'/$'\n'# }" >&3
	for kind in downloads git git-loose git-packs indexes last-runs run-exports solves steps; do
		has "'$kind': "
	done
}
