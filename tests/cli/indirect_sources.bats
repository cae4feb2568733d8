# The commits that a package records without being built from them.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project
load ../support/downstream

setup() {
	isolate
	make_projects
	rm app/recipes/app/variants.yaml
	sed -i 's/${{ device }}/gpu/' app/recipes/app/recipe.yaml
}

head_of() { git -C "$1" rev-parse HEAD; }

move_engine() {
	echo more >>engine/data
	jq --arg commit "$(commit_all engine)" '.commit = $commit' upstream/engine.json >moved.json
	mv moved.json upstream/engine.json
	move_upstream
}

# indirect PACKAGE: its indirect sources, on one line.
indirect() {
	member "$1" info/provenance.json | jq -r '[.indirect[]? | "\(.name):\(.via // "version")"] | join(" ")'
}

create() { micromamba create -qy -p "$PWD/env" --override-channels -c "$LABEL" "$@" >/dev/null; }

@test "a host dependency's commits answer from a file, a ledger and a prefix, and doctor checks them" {
	need micromamba
	first=$(head_of engine)
	night app true
	file=$(package app app/output)
	same "$(member "$file" info/provenance.json | jq -c '[.sources, (.indirect[] | [.name, .via, .pinned_by])]')" \
		'[[],["rt","rt",null],["engine","rt","rt"]]'
	same "$(pkgtool which-commit "$file" --upstream engine --short)" "$first"
	same "$(pkgtool which-commit app -c ./channel --upstream engine --json | jq -r '.[] | .via, .source[:10]' | xargs)" "rt the ledger"
	run -4 pkgtool which-commit "$file"
	has "--upstream can ask for rt, engine"
	run -0 pkgtool inspect "$file"
	has "built against"
	create app
	run -0 pkgtool which-commit app -p env --upstream engine
	has "$first  recorded  via rt"
	run -0 pkgtool doctor -p env
	has "via rt"

	move_engine
	night rt true
	micromamba update -qy -p "$PWD/env" --override-channels -c "$LABEL" --all >/dev/null
	run -1 pkgtool doctor -p env
	has "mismatch: rt 1.0.post1 and app 1 disagree about rt"
	has "or build app again"
	night app true
	run -1 --separate-stderr pkgtool doctor -p env --json
	same "$(jq -r '.problems[] | .package, .via' <<<"$output" | xargs)" "app rt"
	sh -c "$(jq -r '.problems[0].install' <<<"$output") -qy --override-channels" >/dev/null
	run -0 pkgtool doctor -p env

	# Without its dependency, app stands for the commits that were compiled into it.
	rm env/conda-meta/rt-*.json
	jq '.name = "other" | del(.indirect) | .sources = [{name: "engine", commit: $commit}]' --arg commit "$first" \
		env/share/pkgtool/provenance/app.json >env/share/pkgtool/provenance/other.json
	jq '.name = "other"' env/conda-meta/app-*.json >env/conda-meta/other-1-0.json
	run -1 pkgtool doctor -p env
	has "app 1 and other 1 disagree about engine"

	run -0 pkgtool diff "$file" "$(package app app/output)" --upstream engine
	has "${first:0:7}"
	run -0 pkgtool rebuild "$file" -c "$LABEL" --output-dir rebuilt
}

@test "inherited commits may differ within a set, and tie nothing" {
	move_engine
	night rt true --variant device=gpu
	cp rt/recipes/rt/variants.yaml app/recipes/app
	sed -i 's/gpu_/${{ device }}_/' app/recipes/app/recipe.yaml
	night app true
	same "$(jq '[.packages[].indirect[].commit] | unique | length' app/output/set.json)" 4
	same "$(jq -r '[.packages[].name] | unique[]' app/output/set.json)" app
	pkgtool promote -q latest --series app --in ./channel --from nightly --to main
	run -4 pkgtool contains "$(head_of engine)" -c ./channel --series app --upstream engine

	night rt true
	night app true
	run -4 pkgtool contains "$(head_of engine)" -c ./channel --series app
	run -0 pkgtool contains "$(head_of engine)" -c ./channel --series app --upstream engine
	has "(set $(jq -r .id app/output/set.json))"
	has "it was built against engine"
}

@test "siblings add only what is new, and a cached step records what a clean one does" {
	put app/VERSIONS <<-EOF
		[pin rt]
		url = ../upstream
		track = main
	EOF
	put app/recipes/app/recipe.yaml <<EOF
recipe: {name: app, version: "1"}
outputs:
  - staging: {name: stage}
    requirements: {host: ["rt * gpu_*"]}
    build: {script: "echo stage >>'$RAN'; touch \$PREFIX/static.a"}
  - package: {name: static}
    inherit: {from: stage, run_exports: false}
  - package: {name: data}
    source: {git: "\${{ rt_url }}", rev: "\${{ rt_commit }}"}
  - package: {name: twin}
    source: {git: "\${{ rt_url }}", rev: "\${{ rt_commit }}"}
    requirements: {host: [data]}
  - package: {name: app}
    requirements: {host: [static, data, twin]}
    build: {script: "echo app >>'$RAN'; touch \$PREFIX/app"}
EOF
	cd app
	pkgtool pin -q >/dev/null
	pkgtool build -q -c "$LABEL" >/dev/null
	same "$(indirect "$(package static)")" "rt:rt engine:rt"
	silent indirect "$(package twin)"
	same "$(indirect "$(package app)")" "rt:data engine:static"
	same "$(ran)" "stage app"

	echo 'about: {summary: edited}' >>recipes/app/recipe.yaml
	pkgtool build -q -c "$LABEL" --build-num 1 >/dev/null
	silent ran
	pkgtool build -q -c "$LABEL" --build-num 1 --no-cache --output-dir clean >/dev/null
	cmp "$(package static)" "$(package static clean)"
	cmp "$(package app)" "$(package app clean)"
}

@test "a package records the pin of its version, without its tie and without building again" {
	put rt/recipes/rt/recipe.yaml <<EOF
recipe: {name: rt}
outputs:
  - package: {name: rt, version: "\${{ rt_version }}"}
    source: {git: "\${{ rt_url }}", rev: "\${{ rt_commit }}"}
  - staging: {name: stage}
    source: {git: "\${{ engine_url }}", rev: "\${{ engine_commit }}"}
    build: {script: "echo stage >>'$RAN'; cp data \$PREFIX/profiler"}
  - package: {name: profiler, version: "\${{ rt_version }}"}
    inherit: stage
  - package: {name: fixed, version: "1.0"}
EOF
	put rt/recipes/old/meta.yaml <<'EOF'
package: {name: old, version: "{{ environ['VERSION'] }}"}
EOF
	put rt/recipes/keyed/meta.yaml <<<'package: {name: keyed, version: "{{ rt_version }}"}'
	sed -i 's/^track = main/&\ntie = true/' rt/VERSIONS
	printf '[env]\nVERSION = ${rt_version}\n' >>rt/VERSIONS
	night rt true
	same "$(for name in rt profiler fixed old keyed; do indirect "$(package "$name" rt/output)"; done | paste -sd,)" \
		",rt:version,,rt:version,rt:version"
	same "$(ran)" stage

	move_upstream
	night rt true
	silent ran
	file=$(package profiler rt/output)
	same "$(pkgtool which-commit "$file" --short)" "$(head_of engine)"
	same "$(pkgtool which-commit "$file" | cut -d' ' -f4- | xargs)" \
		"engine $(head_of engine) recorded rt $(head_of upstream) recorded gives its version"
	same "$(member "$file" info/provenance.json | jq -r '.indirect[].url')" null
	run -0 pkgtool which-commit profiler=1.0.post1 -c ./channel --upstream rt
	has "$(head_of upstream)  recorded  gives its version"
	run -0 pkgtool contains "$(head_of upstream)" "$file" --upstream rt
	has "it has only its version from rt"
	same "$(member "$file" info/index.json | jq -r '.depends[]' | grep -c "$(head_of upstream)")" 0

	(cd rt && pkgtool build -q --match "../$file" --only profiler --output-dir matched >/dev/null)
	silent indirect "$(package profiler rt/matched)"

	# This version is no longer the pin's.
	(cd rt && pkgtool build -q --only profiler --variant rt_version=7 >/dev/null)
	silent indirect "$(package profiler rt/output)"
}
