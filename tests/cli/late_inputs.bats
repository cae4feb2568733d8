# What a step's key learns from a run of its script.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project

setup() {
	isolate
	mkdir project && cd project || return
	put recipes/app/recipe.yaml <<'EOF'
recipe: {name: app, version: "1"}
outputs:
  - {package: {name: runtime}, build: {script: runtime.sh}}
  - {package: {name: profiler}, build: {script: profiler.sh}}
EOF
	echo 'echo 1 >"$PREFIX/$PKG_NAME"' >recipes/app/profiler.sh
	echo 1 | put recipes/common/value
}

# runtime COMMAND: the runtime's script packages what COMMAND prints.
runtime() {
	echo "{ $1; } >\"\$PREFIX/runtime\"" >recipes/app/runtime.sh
}

# gives TEXT [OPTION...]: a build succeeds, and the runtime holds TEXT.
gives() {
	run -0 pkgtool build --offline --explain "${@:2}"
	same "$(member "$(package runtime)" runtime)" "$1"
}

@test "a file beside the recipe counts, however the script comes by its path" {
	for way in 'cat "$RECIPE_DIR"/../common/*' 'cat "$(dirname "$RECIPE_DIR")/common/value"' \
		'v=RECIPE; v+=_DIR; cat "${!v}/../common/value"' "cat '$PWD/recipes/common/value'"; do
		runtime "$way"
		echo 1 >recipes/common/value
		gives 1
		echo 2 >recipes/common/value
		gives 2
		has "runtime: runs because file ../common/value changed"
		same "$(statuses)" "runtime=built profiler=cached"
		echo 1 >recipes/common/value
		gives 1
		same "$(statuses)" "runtime=cached profiler=cached"
	done
}

@test "a file that is only tested for counts, and so do a mode, a size and a link" {
	ln -s value recipes/common/link
	runtime 'cd "$RECIPE_DIR/../common"; [ -e flag ] && echo flag; stat -c "%a %s" value; readlink link'
	gives $'644 2\nvalue'
	touch recipes/common/flag
	gives $'flag\n644 2\nvalue'
	chmod 755 recipes/common/value
	gives $'flag\n755 2\nvalue'
	echo 10 >recipes/common/value
	gives $'flag\n755 3\nvalue'
	ln -sfn flag recipes/common/link
	gives $'flag\n755 3\nflag'
}

@test "another output's script counts only for a step that opens it, also with several jobs" {
	runtime 'sleep 0.3; cat "$RECIPE_DIR/../common/value"'
	gives 1 -j2
	echo '# more' >>recipes/app/profiler.sh
	gives 1 -j2
	same "$(statuses)" "runtime=cached profiler=built"
	runtime 'other=profiler; wc -l <"$RECIPE_DIR/$other.sh"'
	gives 2
	echo '# more' >>recipes/app/profiler.sh
	gives 3
	has "runtime: runs because file profiler.sh changed"
}

@test "a file that is not opened does not count, nor do the sources that another job copies" {
	seq 300 | (mkdir lib && cd lib && xargs touch)
	sed -i 's|{name: runtime},|&  source: {path: ../../lib},|' recipes/app/recipe.yaml
	runtime 'sleep 0.3; ls "$RECIPE_DIR" >/dev/null; cat 1'
	echo 'cp "$RECIPE_DIR/../common/value" "$PREFIX/profiler"; sleep 0.5' >recipes/app/profiler.sh
	echo one >README && commit_all . >/dev/null
	gives "" -j2
	echo 2 | tee lib/* README >/dev/null
	gives 2 -j2
	same "$(statuses)" "runtime=built profiler=cached"
}

@test "a step that opens very many files depends on all, and the set does not list them" {
	seq 600 | (cd recipes/common && xargs touch)
	runtime 'cat "$RECIPE_DIR"/../common/*'
	gives 1
	gives 1
	same "$(statuses)" "runtime=cached profiler=cached"
	(($(jq '.reads | length' output/set.json) < 5))
	echo 0 >recipes/common/300
	gives $'0\n1'
}

@test "a source that names RECIPE_DIR leads into the project only if it is opened" {
	echo '[ -e "$RECIPE_DIR/../flag" ] && echo there || echo absent' | put lib/conda/look.sh
	echo 'source: {path: ../../lib}' >>recipes/app/recipe.yaml
	runtime 'sh conda/*.sh'
	gives absent -j2
	touch recipes/flag
	gives there -j2
	same "$(statuses)" "runtime=built profiler=cached"
}

@test "a file counts that is hard-linked, or lies behind a link in an ignored folder" {
	echo /data >.gitignore
	echo a | put data/one/value && echo b | put data/two/value && ln -s one data/current
	runtime 'cd "$RECIPE_DIR/../.."; cp -l recipes/common/value "$SRC_DIR"; cat "$SRC_DIR/value" data/current/value | xargs'
	gives "1 a"
	echo 2 >recipes/common/value
	gives "2 a"
	ln -sfn two data/current
	gives "2 b"
}

@test "a script that never enters the project does not depend on it" {
	runtime 'echo 1'
	gives 1
	echo 2 >recipes/common/value && touch README recipes/app/.swap
	gives 1
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "a helper that is made executable again is no edit" {
	echo 'echo 1' >recipes/app/helper.sh && chmod +x recipes/app/helper.sh
	runtime 'chmod +x "$RECIPE_DIR/helper.sh" && "$RECIPE_DIR/helper.sh"'
	gives 1
	gives 1
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "files count in a cache's folder, behind a link that leads out, and just outside the project" {
	touch VERSIONS
	echo 1 | put tagged/value && touch tagged/CACHEDIR.TAG
	echo 1 | put ../linked/value && ln -s ../linked linked
	echo 1 >../beside
	runtime 'cd "$RECIPE_DIR/../.."; cat tagged/value linked/* "$RECIPE_DIR/../../../beside" | xargs'
	gives "1 1 1"
	echo 2 >tagged/value
	gives "2 1 1"
	echo 3 >../linked/wider
	gives "2 1 3 1"
	echo 4 >../beside
	gives "2 1 3 4"
}

@test "the project's own commit and tags count for a script that asks git" {
	runtime 'git -C "$RECIPE_DIR" describe --tags --dirty'
	echo output >.gitignore
	commit_all . >/dev/null && git tag v1
	gives v1
	git tag -a -m final v2
	gives v2
	echo '# more' >>recipes/app/profiler.sh
	gives v2-dirty
}

@test "the build number counts if any source or helper names it" {
	echo 'echo $PKG_BUILDNUM' | put lib/deep/down/number
	echo 'source: {path: ../../lib}' >>recipes/app/recipe.yaml
	runtime 'sh deep/*/n*'
	gives 1 --build-num 1
	gives 2 --build-num 2
	mv lib/deep/down/number recipes/common/number
	runtime 'sh "$RECIPE_DIR"/../common/n*'
	gives 1 --build-num 1
	gives 2 --build-num 2
	same "$(statuses)" "runtime=built profiler=cached"
	runtime 'env | sed -n "s/^PKG_.*NUM=//p"'
	gives 1 --build-num 1
	gives 2 --build-num 2
}

@test "what is edited, added or removed while the script runs leaves no entry" {
	runtime 'cd "$RECIPE_DIR/../common"; ls | xargs; until [ -e "$SRC_DIR/go" ]; do touch "$SRC_DIR/ready"; sleep 0.05; done'
	touch recipes/common/flag
	pkgtool build --offline 2>../said 3>&- &
	eventually compgen -G "$PKGTOOL_BUILD_ROOT/runtime-*/work/ready"
	rm recipes/common/flag
	touch "$(echo "$PKGTOOL_BUILD_ROOT"/runtime-*/work)/go"
	wait $!
	grep -q "was changed during this run" ../said
	same "$(jq .input_digest output/set.json)" null
	(eventually compgen -G "$PKGTOOL_BUILD_ROOT/runtime-*/work/ready" &&
		touch "$(echo "$PKGTOOL_BUILD_ROOT"/runtime-*/work)/go") 3>&- &
	gives value
}

@test "where reads cannot be seen, the whole project counts" {
	unshare -Ur true || skip "there are no user namespaces"
	blind() {
		unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_inotify_watches && exec "$@"' - \
			pkgtool build --offline --explain
	}
	runtime 'other=profiler; wc -l <"$RECIPE_DIR/$other.sh"'
	run -0 blind
	has "runtime: what its script read could not be seen, so the whole project counts"
	run -0 blind
	same "$(statuses)" "runtime=cached profiler=cached"
	echo '# more' >>recipes/app/profiler.sh
	gives 2
}

@test "--explain suggests a staging output when only the version has moved" {
	echo 'source: {path: ../common}' >>recipes/app/recipe.yaml
	runtime 'cat value'
	gives 1
	sed -i 's/version: "1"/version: "2"/' recipes/app/recipe.yaml
	gives 1
	has "profiler: hint: its sources are unchanged; compile them in a staging output"
	sed -i 's/version: "2"/version: "3"/' recipes/app/recipe.yaml
	echo 2 >recipes/common/value
	gives 2
	lacks "staging output"
}

@test "what another program reads during one run does not count for the next" {
	runtime 'touch "$SRC_DIR/ready"; until [ -e "$SRC_DIR/go" ]; do sleep 0.05; done; echo 1'
	disturbed() {
		eventually compgen -G "$PKGTOOL_BUILD_ROOT/runtime-*/work/ready"
		cat "$1"
		touch "$(echo "$PKGTOOL_BUILD_ROOT"/runtime-*/work)/go"
	}
	disturbed recipes/common/value 3>&- &
	gives 1
	echo 2 >recipes/common/value
	disturbed /dev/null 3>&- &
	gives 1
	has "runtime: runs because file ../common/value changed"
	echo 3 >recipes/common/value
	gives 1 --timeout 60
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "runs that read different files are all found again" {
	echo a >recipes/common/a && echo b >recipes/common/b
	runtime 'cd "$RECIPE_DIR/../common"; cat "$(cat value)"'
	for outcome in runs cached; do
		for choice in a b; do
			echo $choice >recipes/common/value
			gives $choice
			has "runtime: $outcome"
		done
	done
}

@test "a listing shows logs and ignored folders" {
	echo /generated >.gitignore
	runtime 'cd "$RECIPE_DIR/../.."; find . -name "*.log" -not -path "./output/*" | sort | xargs'
	gives ""
	touch recipes/common/one.log
	gives ./recipes/common/one.log
	put generated/two.log </dev/null
	gives "./generated/two.log ./recipes/common/one.log"
	gives "./generated/two.log ./recipes/common/one.log"
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "a log, or a link in an ignored folder, is in the outline if git tracks it" {
	printf '/output\n/ignored\n' >.gitignore
	mkdir ignored && ln -s one ignored/link
	runtime 'cd "$RECIPE_DIR/../.."; [ -e sample.log ] && echo -n "log "; readlink ignored/link'
	commit_all . >/dev/null && git add -f ignored
	gives one
	ln -sfn two ignored/link
	gives two
	touch sample.log && git add sample.log
	gives "log two"
}

@test "a script that has a path in the project sees a file appear there" {
	runtime '[ -e "$SITE" ] && echo there || echo absent'
	gives absent --env "SITE=$PWD/site.cfg"
	touch site.cfg
	gives there --env "SITE=$PWD/site.cfg"
	mkdir tools
	runtime 'command -v mine >/dev/null && echo there || echo absent'
	PATH=$PWD/tools:$PATH gives absent
	install /dev/null tools/mine
	PATH=$PWD/tools:$PATH gives there
	touch NOTES
	PATH=$PWD/tools:$PATH gives there
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "a file counts that the script only links to, and that is then packaged" {
	echo 'about: {license: MIT, license_file: LICENSE}' >>recipes/app/recipe.yaml
	echo 'touch LICENSE' >>recipes/app/profiler.sh
	runtime 'ln -s "$RECIPE_DIR/../common/value" LICENSE; echo 1'
	gives 1
	echo 2 >recipes/common/value
	gives 1
	same "$(member "$(package runtime)" info/licenses/LICENSE)" 2
}

@test "a first commit and a deeper history count for a script that asks git" {
	runtime 'git -C "$RECIPE_DIR" rev-list --count HEAD 2>/dev/null || echo 0'
	touch VERSIONS && echo output >.gitignore
	gives 0
	commit_all . >/dev/null && commit_all . >/dev/null
	gives 2
	git clone -q --depth 1 "file://$PWD" ../shallow && cd ../shallow
	gives 1
	git fetch -q --unshallow
	gives 2
}

@test "a commit while a script that asks git runs leaves no entry" {
	echo output >.gitignore
	runtime 'git -C "$RECIPE_DIR" rev-list --count HEAD; [ ! -e "$HOLD" ] || until [ -e "$SRC_DIR/go" ]; do touch "$SRC_DIR/ready"; sleep 0.05; done'
	commit_all . >/dev/null && touch ../hold
	{
		eventually compgen -G "$PKGTOOL_BUILD_ROOT/runtime-*/work/ready"
		git update-ref HEAD "$(git commit-tree -p HEAD -m next 'HEAD^{tree}')"
		rm ../hold
		touch "$(echo "$PKGTOOL_BUILD_ROOT"/runtime-*/work)/go"
	} 3>&- &
	gives 1 --env "HOLD=$BATS_TEST_TMPDIR/work/hold"
	gives 2 --env "HOLD=$BATS_TEST_TMPDIR/work/hold"
}

@test "a result replaces a damaged one that the lookup could not get to" {
	runtime 'cat "$RECIPE_DIR/../common/value"'
	gives 1
	find "$PKGTOOL_CACHE/steps" -type f -exec truncate -s 100 {} +
	gives 1
	gives 1
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "a longer path that merely has the project's in it is no way in" {
	runtime "echo lib$PWD/a $PWD-old/a >/dev/null; echo 1"
	gives 1
	touch NOTES
	gives 1
	same "$(statuses)" "runtime=cached profiler=cached"
}

@test "machines find each other's results, whatever their own last runs have read" {
	runtime 'cat "$RECIPE_DIR"/../common/* | xargs'
	on() {
		PKGTOOL_CACHE=$BATS_TEST_TMPDIR/$1 gives "$2" --remote-cache ../remote
		has "runtime: $3"
	}
	mkdir ../remote
	on a 1 runs
	on b 1 cached
	on c 1 cached
	echo 2 >recipes/common/x
	on a "1 2" runs
	on b "1 2" cached
	mv recipes/common/{x,y}
	on c "1 2" runs
	mv recipes/common/{y,x}
	on d "1 2" cached
}
