# shellcheck disable=SC2016 # recipes expand their own variables
load ../support/common
load ../support/project

setup() {
	isolate
	make_project
	put recipes/app/variants.yaml <<<'{device: [cpu, gpu], unused: [1, 2]}'
	put recipes/app/recipe.yaml <<'EOF'
recipe: {name: app, version: "${{ up_version }}"}
source: {git: "${{ up_url }}", rev: "${{ up_commit }}"}
outputs:
  - package: {name: rt}
    build: {script: 'echo ${{ device }} ${{ stamp | default("") }} >"$PREFIX/rt"'}
  - package: {name: plugin}
    build: {script: 'touch "$PREFIX/plugin"'}
    requirements:
      run: ['${{ pin_subpackage("rt", exact=True) }}']
  - package: {name: kernels}
    build: {skip: device == "cpu", script: 'touch "$PREFIX/kernels"'}
EOF
}

CPU='"plugin device=cpu","rt device=cpu"'
ALL='"kernels device=gpu","plugin device=cpu","plugin device=gpu","rt device=cpu","rt device=gpu"'

# newest: the variants of the ledger's last set, and whether it is narrowed.
newest() {
	jq -c '.sets[-1] | [.variants, .narrowed]' channel/pkgtool/ledger.json
}

states() { jq -r '[.sets[].state] | join(" ")' channel/pkgtool/ledger.json; }

night() {
	move_upstream
	run -0 pkgtool nightly "$@"
}

@test "variants keep their names, and only a --variant that leaves one out narrows a set" {
	local variant
	for variant in stamp=monday device=gpu,cpu unused=1 "up_commit=$(git -C upstream rev-parse HEAD)"; do
		night --variant "$variant" --allow-older
		same "$(newest)" "[[$ALL],null]"
		lacks "that its series had"
	done
	night --variant device=cpu --variant stamp=tuesday
	same "$(newest)" "[[$CPU],true]"
}

@test "a narrowed night passes the gates with one warning, and the next full night is new" {
	night
	night --variant device=cpu
	same "$(grep -c 'lacks 3 variants that its series had: it was narrowed' <<<"$output")" 1
	has "  rt device=gpu"
	night --variant device=cpu
	has "lacks 3 variants"
	run -0 pkgtool nightly
	has "published to"
	lacks "that its series had"
	same "$(newest)" "[[$ALL],null]"
}

@test "narrowed nights prune each other, and never the variants that they did not build" {
	sed -i '/^keep/d; /^\[nightly\]/a keep = 1' VERSIONS
	night
	night --variant device=cpu
	night --variant device=cpu
	has "stays, since newer sets were narrowed by --variant"
	same "$(states)" "published pruned published"
	compgen -G 'channel/label/nightly/linux-64/kernels-*'
	night
	same "$(states)" "pruned pruned pruned published"
}

@test "variants that come only from --variant are spared too, but a value that never repeats is none" {
	sed -i '/^keep/d; /^\[nightly\]/a keep = 1' VERSIONS
	sed -i '/name: kernels/,$d' recipes/app/recipe.yaml
	rm recipes/app/variants.yaml
	night --variant device=cpu,gpu --variant stamp=monday
	night --variant device=cpu --variant stamp=tuesday
	has "lacks 2 variants that its series had: it was narrowed"
	lacks "dropped"
	night --variant device=gpu --variant stamp=wednesday
	night --variant device=cpu --variant stamp=thursday
	same "$(states)" "published pruned published published"
	pkgtool withdraw "$(jq -r '.sets[0].id' channel/pkgtool/ledger.json)" --in channel
	pkgtool prune channel --keep 1
	same "$(states)" "pruned pruned published published"
	night --variant device=cpu,gpu
	same "$(states)" "pruned pruned pruned pruned published"
}

@test "what the project drops is noticed behind a narrowed night, and reported once" {
	night
	night --variant device=cpu
	put recipes/app/variants.yaml <<<'device: [cpu]'
	run -1 pkgtool nightly
	has "it lacks kernels, which an earlier complete set"
	night --allow-dropped
	has "lacks 3 variants that its series had: the project dropped them"
	put recipes/app/variants.yaml <<<'{device: [cpu], stamp: [new]}'
	night
	lacks "that its series had"
}

@test "a narrowed set is compared only with sets of its own variants" {
	local first second
	first=$(git -C upstream rev-parse HEAD)
	night --variant device=gpu
	second=$(git -C upstream rev-parse HEAD)
	night --variant device=cpu
	run -0 pkgtool nightly --variant device=gpu --variant "up_commit=$second"
	has "nothing new"
	run -1 pkgtool nightly --variant device=gpu --variant "up_commit=$first"
	has "is older than 1.0.post1"
	run -0 pkgtool nightly --variant device=gpu --variant "up_commit=$second" --rebuild
}

@test "narrowing survives a plan's jobs, and builds that complete each other are not narrowed" {
	pkgtool plan --variant device=gpu --partition-count 2 >plan.json
	eval "$(jq -r '[.jobs[].command, .publish] | join(" && ")' plan.json)"
	same "$(newest)" '[["kernels device=gpu","plugin device=gpu","rt device=gpu"],true]'
	pkgtool build --variant device=cpu --output-dir cpu
	pkgtool build --variant device=gpu --output-dir gpu
	run -0 pkgtool publish -q cpu gpu --to channel --json
	same "$(jq -c '[.variants, .narrowed]' <<<"$output")" "[[$ALL],null]"
}

@test "a variant's name holds no password" {
	put recipes/app/variants.yaml <<<'device: ["https://me:hunter2secret@example.invalid/x"]'
	night
	run -0 newest
	has "rt device=https://example.invalid/x"
	lacks hunter2secret
}
