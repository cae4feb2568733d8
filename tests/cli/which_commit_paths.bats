#!/usr/bin/env bats
# A path as WHAT: an installed file is answered through the package that owns it.

load ../support/common
load ../support/channel
load ../support/query
load ../support/wheels

setup() {
	isolate
	A=$(hash_of a) B=$(hash_of b)
}

short() {
	pkgtool which-commit --offline --short "$@"
}

# installed_file ENV NAME: the path of a file of that package.
installed_file() {
	echo "$1/$(jq -r 'first(.files[] | select(contains("provenance") | not))' "$1/conda-meta/$2"-[0-9]*.json)"
}

@test "a file of a conda environment is its package's, however it is reached" {
	fake_build site demo=1,commit=a demo=2,commit=b --loose
	pkgtool index site
	conda_client create -p "$PWD/old" -c "$PWD/site" demo=1
	conda_client create -p "$PWD/new" -c "$PWD/site" demo=2
	local old new
	old=$(installed_file old demo) new=$(installed_file new demo)
	ln -s "$old" libdemo.so.1
	same "$(short "$old") $(short "$PWD/$new") $(short libdemo.so.1)" "$A $B $A"
	same "$(CONDA_PREFIX=$PWD/new short "$old") $(short "$old" -p new -c site)" "$A $A"
	same "$(short "$(jq -r .extracted_package_dir old/conda-meta/demo-*.json)/${old#old/}")" "$A"
	run -0 pkgtool contains --offline "$A" "$old"
	has "yes: demo 1"
	run -4 pkgtool diff --offline "$old" "$new"
	has "engine: aaaaaaaaaa..bbbbbbbbbb"

	jq '.name = "twin"' old/conda-meta/demo-*.json >old/conda-meta/twin-1-0.json
	run -4 short "$old"
	has "belongs to several packages: demo-1-"
	rm "$new"
	echo "built by hand" >"$new"
	run -4 short "$new"
	has "is no longer the file that demo-2-"
}

@test "a file that pip installed is found by its RECORD" {
	need_wheel_tools
	fake_build out demo=1,commit=a --loose
	pkgtool inspect --json out/*/demo-1-*.conda | jq .provenance >provenance.json
	local wheel
	wheel=$(make_wheel . demo 1 --file demo-1.dist-info/provenance.json=provenance.json)
	make_venv venv
	uv pip install -q --python venv/bin/python "$wheel" "$(make_wheel . tool 3)"
	uv pip install -q --python venv/bin/python --target apart "$wheel"
	same "$(short venv/bin/demo) $(short venv/lib/python*/site-packages/demo/text.txt)" "$A $A"
	same "$(short apart/demo/text.txt)" "$A"
	run -4 short venv/bin/tool
	has "tool 3"
	has "its wheel records no commit"
}

@test "any other path is told what it is not" {
	fake_build out demo=1,commit=a --loose
	mkdir -p env/conda-meta folder
	commit_all project >/dev/null
	echo text >env/notes
	ln -s nowhere dangling
	run -2 short env/notes
	has "env/notes is not a conda package or a wheel, and no installed one owns it"
	run -2 short ./env
	has "is an environment, not a package"
	run -4 short env
	has "write -p env"
	run -2 short folder/
	has "is a folder, but not an extracted package"
	run -2 short ./project
	has "--history"
	run -2 short ./dangling
	has "neither a file nor a link to one"
	run -2 short ./absent
	has "there is no file ./absent"

	cp out/*/demo-1-*.conda download
	same "$(short ./download)" "$A"
	run -4 short download
	has "./download"
	head -c 300 download >demo-1-0.conda
	run -2 short demo-1-0.conda
	has "truncated"
}
