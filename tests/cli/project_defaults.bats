load ../support/common

# Two nightlies of the starter project, whose second has the commit $fix.
setup() {
	isolate
	pkgtool init
	pkgtool nightly --offline
	fix=$(commit_all upstream "Fix it")
	pkgtool nightly --offline
}

@test "commands that only read default to the project's channel" {
	run -0 pkgtool contains --offline "$fix"
	has "first nightly with it, 0.1.0.post1"
	run -0 pkgtool bisect --offline 0.1.0 latest -- sh -c "! example | grep $fix"
	has "first bad nightly: 0.1.0.post1"
	run -4 pkgtool diff --offline 0.1.0 0.1.0.post1
	has "NAME-0.1.0"
	cd "$HOME"
	run -2 pkgtool list
	has "name a channel"
	run -2 pkgtool contains "$fix"
	run -2 pkgtool bisect 0.1.0 latest -- true
}

@test "contains -p asks about the whole environment" {
	need micromamba
	CONDA_PKGS_DIRS=$HOME/pkgs micromamba create -qy --offline --override-channels -p ./env \
		-c "$PWD/channel/label/nightly" example-profiler=0.1.0.post1
	run -0 pkgtool contains --offline "$fix" -p env
	has "yes: example 0.1.0.post1"
	has "yes: example-profiler 0.1.0.post1"
}

@test "build --match tests against the nightly that it found, and a channel's root names its labels" {
	run -0 pkgtool build --offline --match example-0.1.0 --only example-profiler --output-dir a --json
	has '"tests": "passed"'
	run -3 pkgtool build --offline --match example-0.1.0 --only example-profiler --output-dir b -c channel
	has "channel/label/NAME"
	has "the set in b is empty"
}

@test "a mistyped variant key is a warning, and variants are listed by their values" {
	# shellcheck disable=SC2016 # a recipe's expression
	put other/recipe.yaml <<<'{package: {name: other, version: "1"}, about: {summary: "${{ device }}"}}'
	run -0 pkgtool build --offline -r other --render-only --variant device=cpu --variant devcie=gpu
	has "did you mean 'device'"
	run -2 pkgtool debug --offline -r other --variant device=cpu,gpu other
	has "device=gpu"
}
