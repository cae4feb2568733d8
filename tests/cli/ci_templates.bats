#!/usr/bin/env bats
# The commands of the templates in ci/, run as their CI systems would.
# shellcheck disable=SC2016 # the script is expanded by the build

load ../support/common
load ../support/project

setup() {
	isolate
	PYTHON=${PKGTOOL_TEST_TOOLS-}/bin/python
	need "$PYTHON"
	printf '[pin app]\nurl = .\ntrack = HEAD\n[nightly]\nchannel = %s\n' "$PWD/channel" | put app/VERSIONS
	put app/recipes/app/recipe.yaml <<-'EOF'
		package: {name: app, version: "${{ app_version }}"}
		source: {git: "${{ app_url }}", rev: "${{ app_commit }}"}
		build: {script: 'echo ${{ device }} >$PREFIX/device', variant: {ignore_keys: [app_url]}}
	EOF
	echo 'device: [cpu]' >app/recipes/app/variants.yaml
	commit_all app >/dev/null
	git -C app tag v1.0
	commit_all app >/dev/null
	export STEP_CACHE=$PWD/steps
}

# github WORKFLOW: run it on ./app, in a new folder.
github() {
	"$PYTHON" "$REPO/tests/support/github_runner.py" "$1" "$PWD/app" "$(mktemp -d)"
}

published() {
	jq '."packages.conda" | length' channel/label/nightly/linux-64/repodata.json
}

@test "GitHub: a private repository is published from one partition or two, with download-artifact v4 or v5" {
	sed 's/download-artifact@v4/download-artifact@v5/' "$REPO/ci/github-nightly.yml" >v5.yml
	github v5.yml
	same "$(published)" 1

	echo 'device: [cpu, gpu]' >app/recipes/app/variants.yaml
	commit_all app
	github v5.yml
	same "$(published)" 3

	commit_all app
	github "$REPO/ci/github-nightly.yml"
	same "$(published)" 5
}

@test "GitHub: test jobs run on their own runners, and a failed one keeps both platforms back" {
	printf '%s\n' 'platforms = linux-64 linux-aarch64' 'runners = cpu' 'test_runners = linux-64=gpu' >>app/VERSIONS
	echo 'device: [cpu, gpu]' >app/recipes/app/variants.yaml
	echo "tests: [script: 'test ! -e $PWD/broken-\$(cat \$PREFIX/device)']" >>app/recipes/app/recipe.yaml
	commit_all app
	touch broken-cpu
	run -1 github "$REPO/ci/github-nightly.yml"
	has "test-1 runs on gpu"
	has "summary: hint: if that is what you want, add --allow-failed-tests"
	[[ ! -e channel/label ]]
	rm broken-cpu
	github "$REPO/ci/github-nightly.yml"
	same "$(pkgtool list channel --json | jq -c '[.[0].packages[].tests] | sort')" '["not run","not run","passed","passed"]'
}

@test "GitHub: a checkout of depth 1 that cannot be deepened is told what to set" {
	sed 's/fetch-depth: 0/fetch-depth: 1/' "$REPO/ci/github-nightly.yml" >shallow.yml
	run -1 github shallow.yml
	has "cannot deepen"
	has "fetch-depth: 0"
}

# gitlab FILE PATH: what that template has there, as JSON or text.
gitlab() {
	"$PYTHON" -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' \
		<"$REPO/ci/$1" | jq -r "$2"
}

@test "GitLab: the job finds the pkgtool that it installed, without the image's entrypoint" {
	need micromamba
	put tool/recipe.yaml <<<"package: {name: pkgtool, version: '1'}"
	printf '#!/bin/sh\nexec %q "$@"\n' "$PKGTOOL" >tool/wrapper
	echo 'install -D $RECIPE_DIR/wrapper $PREFIX/bin/pkgtool' >tool/build.sh
	pkgtool build --offline -r tool
	pkgtool publish output --to mirror/conda-forge
	mkdir -p image/bin image/conda/conda-meta
	ln -s "$(command -v micromamba)" image/bin
	script="$(gitlab gitlab-job.yml '.[".pkgtool"].before_script[]')
		command -v pkgtool
		$(gitlab gitlab-nightly.yml '.plan.script[]')"
	same "$(gitlab gitlab-job.yml '.[".pkgtool"].variables.GIT_DEPTH')" 0

	root=$PWD
	cd app
	run -0 env PATH="$root/image/bin:/usr/bin:/bin" MAMBA_ROOT_PREFIX="$root/image/conda" \
		CONDA_PKGS_DIRS="$root/image/pkgs" MAMBA_CHANNEL_ALIAS="file://$root/mirror" MAMBA_OFFLINE=true \
		PKGTOOL_CHANNEL="$root/mirror/conda-forge" bash -ec "$script"
	has "$root/image/conda/bin/pkgtool"
	grep build-0: pipeline.yml
}
