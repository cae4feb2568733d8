# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project

setup() {
	isolate
	make_project
	pkgtool build -q
	ran
}

@test "nothing changed: no script and no test runs, and the set is the same" {
	id=$(jq .id output/set.json)
	rm -r output
	run -0 pkgtool build
	silent ran
	same "$(statuses)" "runtime=cached profiler=cached"
	same "$(jq .id output/set.json)" "$id"
	run -0 pkgtool build --no-cache
	same "$(ran)" "runtime profiler check"
	same "$(jq .id output/set.json)" "$id"
}

@test "editing the profiler's script, in its file or inline, reruns only the profiler" {
	echo 'touch "$PREFIX/new"' >>recipes/app/profiler.sh
	run -0 pkgtool build --explain
	has "profiler: runs because the script changed"
	same "$(statuses)" "runtime=cached profiler=built"
	rm recipes/app/profiler.sh
	sed -i 's|script: profiler.sh|script: "touch $PREFIX/first"|' recipes/app/recipe.yaml
	pkgtool build -q --test skip
	sed -i 's|/first|/second|' recipes/app/recipe.yaml
	run -0 pkgtool build --test skip
	same "$(statuses)" "runtime=cached profiler=built"
	member "$(package profiler)" second
}

@test "editing a test runs the test and no build script" {
	echo true >>recipes/app/check.sh
	run -0 pkgtool build
	same "$(ran)" check
}

@test "about or a build number repackages without a script, to the bytes of a fresh build" {
	sed -i 's/summary: first/summary: second/' recipes/app/recipe.yaml
	run -0 pkgtool build
	silent ran
	run -0 pkgtool build --build-num 4 --test skip
	silent ran
	same "$(member "$(package runtime)" info/about.json | jq -r .summary)" second
	[[ $(member "$(package runtime)" share/pkgtool/provenance/runtime.json | jq -r .build) == *_4 ]]
	pkgtool build -q --build-num 4 --no-cache --output-dir fresh
	same "$(jq .id output/set.json)" "$(jq .id fresh/set.json)"
}

@test "a build number reruns only a script that mentions it, exact pins or not" {
	sed -i 's/run: .*/{run: ["${{ pin_subpackage(\\"runtime\\", exact=True) }}"], host: [runtime]}/' recipes/app/recipe.yaml
	pkgtool build -q
	run -0 pkgtool build --build-num 1
	same "$(statuses)" "runtime=cached profiler=cached"
	echo 'echo $PKG_BUILDNUM >"$PREFIX/number"' >>recipes/app/profiler.sh
	pkgtool build -q --build-num 1
	run -0 pkgtool build --build-num 2
	same "$(member "$(package profiler)" number)" 2
}

@test "a new license_file repackages, and one outside the recipe's folder is never stale" {
	echo 'echo free >LICENSE && echo made >NOTICE.txt && chmod +x LICENSE' >>recipes/app/runtime.sh
	build() { run -0 pkgtool build --only runtime "$@"; }
	build
	sed -i 's/summary: first/license_file: [LICENSE, NOTICE.txt]/' recipes/app/recipe.yaml
	build
	same "$(statuses)" "runtime=cached profiler=skipped"
	build --no-cache --output-dir fresh
	cmp "$(package runtime)" "$(package runtime fresh)"
	sed -i 's|NOTICE.txt|../../TERMS|' recipes/app/recipe.yaml
	echo old >TERMS && build
	echo new >TERMS && build
	build --build-num 1
	same "$(statuses)" "runtime=cached profiler=skipped"
	same "$(member "$(package runtime)" info/licenses/TERMS)" new
}

@test "what a script reads through helpers and its sources is in the key" {
	result() { pkgtool build -q --only runtime "$@" >/dev/null && member "$(package runtime)" result; }
	echo '. "$RECIPE_DIR"/../common.sh >"$PREFIX/result"' >>recipes/app/runtime.sh
	echo 'grep -c late "${RECIPE_DIR}/check.sh" || true' >recipes/common.sh
	same "$(result)" 0
	echo ': late' >>recipes/app/check.sh
	same "$(result)" 1
	echo 'echo "$PKG_BUILDNUM"' >recipes/common.sh
	same "$(result --build-num 2) $(result --build-num 3)" "2 3"
	mv recipes/common.sh upstream/install.sh
	move_upstream && pkgtool pin -q
	sed -i 's|"$RECIPE_DIR"/../common.sh|./install.sh|' recipes/app/runtime.sh
	ran
	same "$(result --build-num 4) $(result --build-num 5) $(result --build-num 4)" "4 5 4"
	same "$(ran)" "runtime runtime"
}

@test "a helper that is edited while its step runs leaves no entry under its old content" {
	echo old >recipes/app/value
	put recipes/app/runtime.sh <<-EOF
		[ -e '$PWD/edited' ] || { touch '$PWD/edited' && echo new >"\$RECIPE_DIR/value"; }
		cp "\$RECIPE_DIR/value" "\$PREFIX"
	EOF
	run -0 pkgtool build --only runtime
	has "value was changed during this run"
	echo old >recipes/app/value
	pkgtool build -q --only runtime
	same "$(member "$(package runtime)" value)" old
}

@test "a path source ignores other output directories, and rebuilds at its recorded commit" {
	mkdir other && cd other
	put recipes/own/recipe.yaml <<'EOF'
package: {name: own, version: "1"}
source: {path: ../..}
build: {script: 'cp data "$PREFIX" && stat -c %a data recipes >"$PREFIX/modes"'}
EOF
	echo one >data
	commit_all .
	pkgtool build -q --output-dir first
	chmod go-rx data recipes
	pkgtool build -q --output-dir second --no-cache
	cmp "$(package own first)" "$(package own second)"
	echo two >data && git commit -qam two
	run -0 pkgtool rebuild "$(package own first)"
}

@test "a commit, patch, file, variable, launcher or compiler each rerun the step, and are named" {
	explains() {
		run -0 pkgtool build --only runtime --explain "${@:2}"
		has "$1"
		same "$(ran)" runtime
	}
	move_upstream && pkgtool pin -q
	explains "source up changed"
	printf -- '--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+one\n' >recipes/app/fix.patch
	sed -i 's/^source: {/&patches: [fix.patch], /' recipes/app/recipe.yaml
	explains "patch fix.patch was added"
	sed -i 's/+one/+two/' recipes/app/fix.patch
	explains "because patch fix.patch changed"
	touch recipes/app/helper.cmake
	explains "because file helper.cmake was added"
	explains "variable MODE was added" --env MODE=fast
	explains "the launcher changed" --launcher env
	printf '#!/bin/sh\n' | put tools/cc && chmod +x tools/cc
	PATH=$PWD/tools:$PATH explains "the system's cc changed"
}

@test "a sibling's new payload reruns the step that builds against it" {
	sed -i 's/^    requirements:/&\n      host: [runtime]/' recipes/app/recipe.yaml
	pkgtool build -q
	echo '# no effect' >>recipes/app/runtime.sh
	run -0 pkgtool build
	same "$(statuses)" "runtime=built profiler=cached"
	echo 'touch "$PREFIX/new"' >>recipes/app/runtime.sh
	run -0 pkgtool build --explain
	has "host dependency runtime changed"
}

@test "a failed run resumes at the failed step" {
	printf 'test -e %q\n' "$PWD/fixed" >>recipes/app/profiler.sh
	run -3 pkgtool build
	ran
	touch fixed
	run -0 pkgtool build
	same "$(statuses)" "runtime=cached profiler=built"
}

@test "a damaged entry costs only a rebuild" {
	id=$(jq .id output/set.json)
	for damage in 'truncate -s 100' 'sed -i s/e/f/' rm; do
		# shellcheck disable=SC2086 # a command and its options
		find "$PKGTOOL_CACHE/steps" -type f -exec $damage {} +
		run -0 pkgtool build
		has "damaged cache entry"
		same "$(ran)" "runtime profiler check"
		same "$(jq .id output/set.json)" "$id"
	done
	printf x | dd of="$(find "$PKGTOOL_CACHE/steps" -name 'runtime-*.conda')" bs=1 seek=200 conv=notrunc
	run -0 pkgtool build
	same "$(ran)" runtime
}

@test "a kill at any rename costs only a rebuild" {
	need strace
	id=$(jq .id output/set.json)
	for call in 1 2 4 6; do
		rm -rf "$PKGTOOL_CACHE/steps" output
		ASAN_OPTIONS=detect_leaks=0 run strace -f -b execve -o /dev/null -e trace=rename,renameat,renameat2 \
			-e "inject=rename,renameat,renameat2:signal=KILL:when=$call" pkgtool build
		((call > 2)) || same "$status" 137
		run -0 pkgtool build
		same "$(jq .id output/set.json)" "$id"
	done
}

@test "builds that share a cache do each step once" {
	move_upstream && pkgtool pin -q
	for n in 1 2 3; do
		pkgtool build -q --test skip --output-dir "out$n" 3>&- &
		builds+=($!)
	done
	for build in "${builds[@]}"; do wait "$build"; done
	same "$(ran | xargs -n1 | sort | xargs)" "profiler runtime"
	same "$(jq .id out?/set.json | uniq | wc -l)" 1
}

@test "cache shows its size, and trims what was used least recently" {
	pkgtool build -q --env OTHER=1
	pkgtool build -q
	ran
	size=$(pkgtool cache --json | jq .bytes)
	pkgtool cache --max-size $((size * 9 / 10)) --dry-run
	same "$(pkgtool cache --json | jq .bytes)" "$size"
	run -0 pkgtool cache --max-size "$(pkgtool cache --json | jq '.areas.steps.bytes * 0.8 | floor')"
	has removed
	pkgtool build -q
	silent ran
	pkgtool build -q --env OTHER=1
	[[ $(ran) == runtime* ]]
	PKGTOOL_CACHE_MAX_SIZE=1K pkgtool build -q --env OTHER=2
	pkgtool cache --json | jq -e '.bytes <= 1024'
}

@test "the bytes do not depend on time zone, locale, umask, threads, checkout, cache or output" {
	mkdir elsewhere && cp -r recipes elsewhere/
	sed "s|url = upstream|url = $PWD/upstream|" VERSIONS >elsewhere/VERSIONS
	(
		cd elsewhere && umask 077 && sleep 1
		TZ=Asia/Tokyo LC_ALL=C PKGTOOL_CACHE=$PWD/cache taskset -c 0 pkgtool build -q -j 2 --output-dir out
	)
	same "$(jq .id elsewhere/out/set.json)" "$(jq .id output/set.json)"
	SOURCE_DATE_EPOCH=1700000000 pkgtool build -q
	same "$(member "$(package runtime)" info/index.json | jq .timestamp)" 1700000000000
}

@test "rebuild needs only the package, and says identical or what differs" {
	sed -i 's/^    requirements:/&\n      host: [runtime]/; s/rev: "${{ up_commit }}"/branch: main/' recipes/app/recipe.yaml
	chmod +x recipes/app/profiler.sh
	echo 'echo "$PREFIX" >"$PREFIX/where"' >>recipes/app/profiler.sh
	echo 'date +%N >"$PREFIX/when"' >>recipes/app/runtime.sh
	pkgtool build -q --package-format conda:3
	move_upstream
	rm -r recipes VERSIONS "$PKGTOOL_CACHE"
	run -0 pkgtool rebuild "$(package profiler)"
	has identical
	run -1 pkgtool rebuild "$(package runtime)"
	has "changed  when"
	lacks share/runtime/data
}
