# The sources of a meta.yaml. Listings, hashes and GIT_* values are those that conda-build 26.3 gave.
# shellcheck disable=SC2016 # recipes are expanded by the build

load ../support/common
load ../support/project

setup() { isolate; }

# upstream: a repository two commits after v1.0, with the branch dev in between.
upstream() {
	local number
	for number in 0 1 2; do
		echo "version = '1.$number'" | put up/sub/about.py
		COMMITS[number]=$(commit_all up)
	done
	git -C up tag v1.0 "${COMMITS[0]}"
	git -C up branch dev "${COMMITS[1]}"
}

# recipe FOLDER SOURCE [MORE]: a package that is named after FOLDER.
recipe() {
	put "$1/meta.yaml" <<-EOF
		package: {name: ${1##*/}, version: "1"}
		source: $2  # not a selector
		${3:-}
	EOF
}

# summary FOLDER SOURCE TEMPLATE
summary() { recipe "recipes/$1" "$2" "about: {summary: \"$3\"}"; }

summaries() {
	pkgtool build --render-only | jq -r '.[].recipe | "\(.package.name): \(.about.summary)"' | sort
}

# commits NAME [OUTPUT]: "NAME COMMIT" for each source that the package records.
commits() {
	member "$(package "$@")" info/provenance.json | jq -r '.sources[] | "\(.name) \(.commit)"'
}

@test "GIT_* describe the first source, if it brings a .git" {
	upstream
	local name text='' tip=${COMMITS[2]:0:7} middle=${COMMITS[1]:0:7}
	for name in DESCRIBE_TAG DESCRIBE_NUMBER DESCRIBE_HASH DESCRIBE_TAG_PEP440 BUILD_STR; do
		text+=" {{ environ.get('GIT_$name', '-') }}"
	done
	git clone -q --no-tags up bare
	git clone -q up odd
	git -C odd tag -a -m tag rel-1.0-rc1
	summary a-tip '[{git_url: ../../up, folder: x}, {path: ../../odd, folder: z}]' "$text {{ GIT_FULL_HASH }}"
	summary b-branch '{git_url: ../../up, git_tag: origin/dev, git_shallow: true}' "$text"
	summary c-tag '{git_url: ../../up, git_branch: v1.0, git_depth: 1}' "$text"
	summary d-untagged '{path: ../../bare}' "$text"
	summary e-dashes '{path: ../../odd}' "$text"
	summary f-inner '{path: ../../up/sub}' "$text"
	summary g-second '[{url: absent.tar.gz}, {git_url: ../../up}]' "$text"
	summary h-unasked '{git_url: ../../absent}' "{{ environ.get('MY_GIT_DESCRIBE_TAG', '-') }}"
	same "$(summaries | tr -s ' ')" "a-tip: v1.0 2 g$tip v1.0.post2+$tip 2_g$tip ${COMMITS[2]}
b-branch: v1.0 1 g$middle v1.0.post1+$middle 1_g$middle
c-tag: v1.0 0 g${COMMITS[0]:0:7} v1.0 0_g${COMMITS[0]:0:7}
d-untagged: - - g$tip - -
e-dashes: rel-1.0-rc1 0 g$tip None 0_g$tip
f-inner: - - - - -
g-second: - - - - -
h-unasked: -"
	same "$(echo *)" "bare odd recipes up"
}

@test "scripts get GIT_*, also after a stage, and a new tag reruns them" {
	upstream
	recipe recipes/all '{git_url: ../../up}' 'build: {script: echo $GIT_BUILD_STR >stage}
outputs:
  - {name: part, script: part.sh}'
	put recipes/all/part.sh <<<'echo $(cat stage) $GIT_DESCRIBE_TAG >"$PREFIX/seen"'
	pkgtool build -q
	same "$(member "$(package part)" seen)" "2_g${COMMITS[2]:0:7} v1.0"
	same "$(commits part)" "up ${COMMITS[2]}"
	git -C up tag latest
	pkgtool build -q
	same "$(member "$(package part)" seen)" "0_g${COMMITS[2]:0:7} latest"
}

@test "a template reads the work directory as it will be, and nothing else" {
	upstream
	local load="load_file_regex(load_file='x/sub/about.py', regex_pattern='([0-9.]+)')"
	echo "version = '7'" >up/sub/about.py
	git -C up diff | put recipes/patched/seven.patch
	tar -czf up.tgz up/sub
	summary git '{git_url: ../../up, folder: x}' "{{ $load.group(1) }}"
	summary patched '[{git_url: ../../up, folder: x}, {patches: [seven.patch], folder: x}]' "{{ $load.group(1) }}"
	summary path '{path: ../../up, folder: x}' "{{ $load.group(1) }}"
	summary url '{url: ../../up.tgz, folder: x}' "{{ $load.group(1) }}"
	same "$(summaries | xargs)" "git: 1.2 patched: 7 path: 7 url: 7"
	silent ls "$TMPDIR"
	ln -sf "$PWD/up.tgz" up/sub/about.py
	run -2 pkgtool build --render-only -r recipes/path
	has "x/sub/about.py lies outside the work directory"
}

@test "the name of a download says how it is unpacked, and a path is copied whole" {
	put files/top/f <<<1
	tar -C files -czf a.tar.gz top
	(cd files && python3 -m zipfile -c ../a.whl top)
	cp a.tar.gz plain
	put tree/.gitignore <<<ignored
	touch tree/ignored
	recipe tree/list "[{url: [absent.tar.gz, 'file://$PWD/a.tar.gz'], folder: a, sha512: $(sha512sum <plain | cut -c-128)},
  {url: ../../a.tar.gz, folder: b, no_hoist: true, sha224: $(sha224sum <plain | cut -c-56)},
  {url: ../../plain, folder: c}, {url: ../../plain, fn: x.tgz, folder: d}, {url: $PWD/a.tar.gz, fn: x.dat, folder: e},
  {url: ../../a.whl, folder: f}, {path: ../../a.tar.gz, folder: g}, {path: .., folder: h}]" \
		'build: {script: "find [a-h] -type f | LC_ALL=C sort >$PREFIX/seen"}'
	cd tree
	pkgtool build -q -r list
	pkgtool build -q -r list --no-cache
	same "$(member "$(package list)" seen | xargs)" \
		"a/f b/top/f c/plain d/f e/x.dat f/a.whl f/top/f g/a.tar.gz h/.gitignore h/ignored h/list/meta.yaml"
}

@test "a download with a wrong hash stops the build, whichever hash it is" {
	echo data >file
	local kind
	for kind in md5 sha1 sha256; do
		recipe r "{url: ../file, sha512: $(sha512sum <file | cut -c-128), $kind: $(echo other | "${kind}sum" | cut -d' ' -f1)}"
		run -2 pkgtool build -r r
		has "wrong $kind checksum"
	done
}

@test "content hashes are checked before the patches" {
	mkdir -p top/a
	seq 1 20 | sed 's/^/\tl /' >top/f
	printf 'a\rb\r\n\0' >top/cr
	echo | tee top/a/b top/a.b >top/a-b
	put other/in/g <<<2
	echo 1 >other/f
	printf 'a\r\nb\r\n' >other/crlf
	printf '\xff\0\r\n' >other/bin
	ln -s f other/l
	tar -czf top.tgz top
	sed 's/l 10/X/' top/f | { diff -u top/f - || true; } | put r/x.patch
	recipe r '[{url: ../top.tgz, folder: a, patches: x.patch, content_sha256: 4dc47d0a3650065afe59ac4dabeb06e85121ed469f2958d6b76461babb80771e},
  {url: ../top.tgz, folder: b, content_hash_skip: [a], content_sha384: d27a2f4e02dc266973b37eb49e45e9ead13122d9c42f07e101ecf3665ff4f2d9edb5d80379a500368ffd997f37d7214c},
  {path: ../other, folder: c, content_hash_skip: [in/, crlf], content_sha256: 2a20c14ebc6521f8d73c80e81e2a88eae7ce5d5d04121904137ab1983784c2a0}]' \
		'build: {script: grep X a/f}'
	pkgtool build -q -r r
	sed -i 's/ 4dc4/ ffff/' r/meta.yaml
	run -2 pkgtool build -r r
	has "wrong content_sha256 checksum: expected ffff7d0a"
}

@test "what cannot be a source is refused at its line" {
	local case
	for case in '{hg_url: x}|Mercurial sources (`hg_url`) are not supported' \
		'{svn_url: x}|hint: take a git mirror with `git_url`' \
		'{git_url: x, git_rev: a, git_tag: b}|only one of git_rev, git_tag and git_branch' \
		'{path: ., folder: ../x}|`folder` must stay inside' \
		'[x.tgz]|a source is a map'; do
		recipe r "${case%|*}"
		run -2 pkgtool build --render-only -r r
		has "r/meta.yaml:2:"
		has "${case#*|}"
	done
}

@test "a commit from [env] is the pin, by any address and over a variant file, and a night warns of a branch" {
	upstream
	git clone -q --mirror up mirror.git
	printf '%s\n' '[pin engine]' 'url = up' 'track = dev' 'tie = true' '[nightly]' 'channel = ./channel' >VERSIONS
	recipe recipes/tool "{git_url: '{{ environ.get('URL', 'file://$PWD/mirror.git') }}',
  git_rev: '{{ environ.get('REV', 'main') }}'}"
	run -0 pkgtool plan
	has "recipes/tool/meta.yaml:3:12: source mirror follows the branch main and is no pin"
	has "hint: add [pin mirror] to VERSIONS"
	REV=dev run -0 pkgtool plan
	has "source engine follows the branch dev and is a pin only until that moves"
	echo 'REV: main' >recipes/tool/conda_build_config.yaml
	printf '%s\n' '[env]' 'REV = ${engine_commit}' >>VERSIONS
	run -0 pkgtool nightly
	lacks "is no pin"
	same "$(commits tool)" "engine ${COMMITS[1]}"
	same "$(listed channel/label/nightly)" "_engine_commit tool"
	echo 'URL = ${engine_url}' >>VERSIONS
	pkgtool nightly -q
	same "$(commits tool)" "engine ${COMMITS[1]}"
	same "$(pkgtool plan | jq .new)" false
}

@test "git_url: ../../ is HEAD without its edits, or the commit that a night gave its pin" {
	local first second
	recipe own/conda/app '{git_url: ../../}' 'build: {script: cp data $PREFIX, string: "{{ GIT_DESCRIBE_HASH }}_{{ PKG_BUILDNUM }}"}'
	printf '%s\n' '[pin own]' "url = $PWD/own" 'track = main' 'tie = true' '[project]' 'recipes = conda/app' \
		'[nightly]' "channel = $PWD/channel" >own/VERSIONS
	echo one >own/data
	first=$(commit_all own)
	git -C own tag v1.0
	git clone -q own checkout
	echo two >own/data
	second=$(commit_all own)
	cd checkout
	pkgtool pin
	echo edited >data

	run -0 pkgtool build
	has "source app is at ${first:0:10}, but pin own is at ${second:0:10}"
	same "$(member "$(package app)" data) $(commits app)" "one app $first"

	run -0 --separate-stderr pkgtool plan
	bash -c "$(jq -r '.jobs[].command, .publish' <<<"$output")"
	same "$(member "$(package app output/share-0)" data) $(commits app output/share-0)" "two own $second"
	[[ $(package app output/share-0) == *-g${second:0:7}_0.conda ]]
	same "$(listed ../channel/label/nightly)" "_own_commit app"

	git clone -q ../own ../elsewhere
	cd ../elsewhere
	run -0 pkgtool plan
	has '"new": false'
	lacks "is no pin"
}
