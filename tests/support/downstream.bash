# Three projects that share a label: rt, whose pin `engine` is `from` its own, util, and app, which
# is built against both. The first two have had a night.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables

make_projects() {
	export RAN=$PWD/ran LABEL=$PWD/channel/label/nightly
	echo one | put engine/data
	engine_commit=$(commit_all engine)
	printf '{"url": "%s", "commit": "%s"}\n' "$PWD/engine" "$engine_commit" | put upstream/engine.json
	echo one | put upstream/data
	commit_all upstream >/dev/null
	git -C upstream tag v1.0
	put rt/VERSIONS <<-EOF
		[pin rt]
		url = ../upstream
		track = main
		[pin engine]
		from = rt:engine.json
		url = ../engine
		tie = true
		[nightly]
		channel = ../channel
	EOF
	put rt/recipes/rt/recipe.yaml <<'EOF'
package: {name: rt, version: "${{ rt_version }}"}
source: {git: "${{ rt_url }}", rev: "${{ rt_commit }}"}
build:
  string: ${{ device }}_${{ build_number }}
  script: install -D data "$PREFIX/share/rt/data"
requirements:
  run_exports: ["rt * ${{ device }}_*"]
EOF
	echo 'device: [cpu, gpu]' | put rt/recipes/rt/variants.yaml
	printf '[nightly]\nchannel = ../channel\n' | put util/VERSIONS
	put util/recipes/util/recipe.yaml <<<'package: {name: util, version: "1"}'
	printf '[nightly]\nchannel = ../channel\nfollow = rt\n' | put app/VERSIONS
	put app/recipes/app/recipe.yaml <<EOF
package: {name: app, version: "1"}
build:
  script: echo app >>'$RAN'; install -D "\$PREFIX/share/rt/data" "\$PREFIX/share/app/data"
requirements:
  host: ["rt <2 \${{ device }}_*", util]
EOF
	cp rt/recipes/rt/variants.yaml app/recipes/app
	night rt true
	night util true
}

# night PROJECT NEW [OPTION...]: its night succeeds, and is new or not.
night() {
	local channels=()
	[[ $1 != app ]] || channels=(-c "$LABEL")
	same "$(cd "$1" && pkgtool nightly -q --json "${channels[@]}" "${@:3}" | jq .new)" "$2"
}
