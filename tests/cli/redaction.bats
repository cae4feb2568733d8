#!/usr/bin/env bats
# Credentials stay out of what leaves the program, and all other text stays as it was written.
# shellcheck disable=SC2016 # scripts are expanded by the build

load ../support/common
load ../support/servers

TOPIC=https://forum.example.invalid/t/some-topic/123

setup() {
	isolate
	put r/build.sh <<<'touch "$PREFIX/file"'
}
teardown() { stop_servers; }

# recipe: the package `demo`, with stdin as the rest of its recipe.
recipe() {
	{ echo "package: {name: demo, version: '1'}" && cat; } >r/recipe.yaml
}

package() { echo output/linux-*/demo-1-*.conda; }

# unpack: its metadata into info/.
unpack() {
	rm -rf info
	unzip -p "$(package)" 'info-*' | zstd -dc | tar x
}

@test "links and placeholders are stored as written, so test passes and rebuild is identical" {
	text="$TOPIC https://h.invalid/?token=YOURS https://me@h.invalid/r https://me:<password>@h.invalid"
	recipe <<-END
		about: {homepage: "$TOPIC", description: "$text"}
		tests:
		  - script: test "\$(cat "\$PREFIX/file")" = '$text' -a "\$link" = '$TOPIC'
		build: {variant: {use_keys: [link]}}
	END
	echo "echo '$text' | tee \"\$PREFIX/file\"" >r/build.sh
	run -0 pkgtool build -r r --offline --variant "link=$TOPIC"
	lacks credential
	grep -qF "$TOPIC" output/logs/*.log
	unpack
	cmp r/recipe.yaml info/recipe/recipe.yaml
	cmp r/build.sh info/recipe/build.sh
	same "$(pkgtool inspect --json "$(package)" | jq -r '.about | .home, .description')" "$TOPIC
$text"
	pkgtool test --offline "$(package)"
	same "$(pkgtool rebuild --offline --json "$(package)" | jq .identical)" true
}

@test "a source below /t/ is fetched, recorded, rebuilt and named in errors as written" {
	need nginx
	put www/t/one/data.txt <<<first
	start_nginx www
	sum=$(sha256sum <www/t/one/data.txt)
	recipe <<<"source: {url: '$NGINX_URL/t/one/data.txt', sha256: '${sum%% *}'}"
	pkgtool build -r r
	unpack
	same "$(grep -c "$NGINX_URL/t/one/data.txt" info/recipe/rendered_recipe.yaml)" 2
	rm -rf "$PKGTOOL_CACHE"
	same "$(pkgtool rebuild --json "$(package)" | jq .identical)" true
	sed -i s,/one/,/absent/, r/recipe.yaml
	run -1 pkgtool build -r r --no-cache
	has "$NGINX_URL/t/absent/data.txt"
}

@test "a credential is left out of the stored copies, with a warning" {
	recipe <<-'END'
		about: {summary: '${{ env.get("KEY") }} first'}
		tests:
		  - script:
		      content: ["echo '${{ env.get('KEY') }}'", "echo https://me:hunter2@h.invalid/a"]
		      secrets: [KEY]
	END
	put r/variants.yaml <<-END
		channel_targets:
		  # $TOPIC
		  - https://h.invalid/t/sesame/team main
	END
	KEY='k3y "of" mine' run -0 pkgtool build -r r --offline
	has "a credential was left out of"
	has info/tests/tests.yaml
	has '`pkgtool test` or `pkgtool rebuild` will lack it'
	unpack
	run -1 grep -rE 'hunter2|k3y|sesame' info output
	grep -qF "$TOPIC" info/recipe/variants.yaml
	same "$(jq -r .summary info/about.json)" "******** first"
	KEY='' pkgtool test --offline "$(package)"
}

@test "a short or common password changes no name, version or hash" {
	recipe <<<"about: {summary: demo 1 release}"
	pkgtool build -r r --offline --json >plain.json
	rm -r output
	pkgtool build -r r --offline --json --env A=https://me:1@h.invalid --env B=https://me:demo@h.invalid \
		--env C=https://me:release@h.invalid >other.json
	same "$(jq -c .packages other.json)" "$(jq -c .packages plain.json)"
}

@test "a channel's token is left out where it is repeated, and changes no other package" {
	channel=https://channels.invalid/t/some-topic/team
	recipe <<<"about: {homepage: '$TOPIC', summary: hunter2}"
	export SOURCE_DATE_EPOCH=1700000000
	pkgtool build -r r --offline
	mv "$(package)" plain.conda
	pkgtool build -r r --offline --no-cache -c "$channel" -c https://me:hunter2@channels.invalid/b
	cmp plain.conda "$(package)"
	echo "echo $channel; touch \"\$PREFIX/file\"" >r/build.sh
	run -0 pkgtool build -r r --offline -c "$channel"
	has "left out of info/recipe/build.sh, so a later \`pkgtool rebuild\`"
	unpack
	run -1 grep -r channels.invalid/t/ info output
	grep -qx https://channels.invalid/team output/logs/*.log
}

@test "a password that was met is masked outside its URL too" {
	recipe </dev/null
	echo 'echo "login p@ssw0rd, or ${INDEX#*//me:}"; false' >r/build.sh
	run -1 pkgtool build -r r --offline --json --env INDEX=https://me:p%40ssw0rd@h.invalid/
	has "login ********, or ********@h.invalid/"
	lacks ssw0rd
	run -1 grep -r ssw0rd output
}

@test "a build's tests run with their passwords, and the stored ones without" {
	need nginx
	put www/data <<<private
	echo 'me:{PLAIN}hunter2' >users
	start_nginx www "auth_basic closed; auth_basic_user_file $PWD/users;"
	url=${NGINX_URL/:\/\//://me:hunter2@}/data
	recipe <<-END
		build: {variant: {use_keys: [index]}}
		tests:
		  - script: ["curl -fsS --noproxy '*' $url", "curl -fsS --noproxy '*' \$index"]
	END
	run -0 pkgtool build -r r --variant "index=$url"
	has '`pkgtool test` or'
	same "$(grep -c '^GET /data 200' "$NGINX_LOG")" 2
	unpack
	run -1 grep -r hunter2 info output "$PKGTOOL_CACHE"
	run -1 pkgtool test "$(package)"
	has 401
}

@test "inspect hides the channel token that another builder left in" {
	put made/info/index.json <<<'{"name": "a", "version": "1", "build": "0", "build_number": 0}'
	put made/info/about.json <<<"{\"home\": \"$TOPIC\", \"channels\": [\"https://h.invalid/t/sesame/c\"]}"
	: >made/info/files
	same "$(pkgtool inspect --json made | jq -r '.about | .home + " " + .channels[0]')" "$TOPIC https://h.invalid/c"
}

@test "a value from outside the recipe is a secret in a credential's place" {
	need nginx
	# In the project, a file that the server closes late would count as read by the script.
	put ../www/t/sesame/team/data.txt <<<first
	start_nginx ../www
	sum=$(sha256sum <../www/t/sesame/team/data.txt)
	recipe <<-END
		source: {url: '$NGINX_URL/t/\${{ env.get("KEY") }}/team/data.txt', sha256: '${sum%% *}'}
		build:
		  script:
		    content: echo \$A \$B \$C; touch \$PREFIX/file
		    env:
		      A: https://\${{ env.get("KEY") }}@h.invalid/?token=\${{ env.get("KEY") }}
		      B: \${{ index }}/simple
	END
	export KEY=sesame
	given=(--variant=index=https://h.invalid/t/mellon/c --env C=https://h.invalid/t/xyzzy/team)
	run -0 pkgtool build -r r "${given[@]}"
	has "a credential was left out of"
	lacks sesame
	unpack
	run -1 grep -rE 'sesame|xyzzy|mellon' info output
	rm -r ../www/t "$PKGTOOL_CACHE"
	run -1 pkgtool build -r r "${given[@]}"
	has "$NGINX_URL/team/data.txt"
	lacks sesame
}

@test "plan warns of a value that its jobs get without a token, and passes a link on" {
	recipe </dev/null
	printf '[nightly]\nseries = s\n' >VERSIONS
	run -0 pkgtool plan -r r --offline --to "$PWD/channel" --env "HOME_PAGE=$TOPIC" \
		--env INDEX=https://h.invalid/t/sesame/team
	has "the jobs get --env INDEX=https://h.invalid/team, without its credential"
	has "HOME_PAGE=$TOPIC"
	lacks "the jobs get --env HOME_PAGE"
	lacks sesame
}

@test "a link in a list of channels and a manual's login are content" {
	printf 'channels:\n- %s\n' "$TOPIC" >r/README.md
	recipe <<<"about: {homepage: '$TOPIC', summary: 'postgres://user:password@localhost/db'}"
	run -0 pkgtool build -r r --offline
	lacks credential
	unpack
	cmp r/README.md info/recipe/README.md
	cmp r/recipe.yaml info/recipe/recipe.yaml
}

@test "a secret that is a plain word rewrites nothing: the package is refused" {
	recipe <<-'END'
		build: {script: {secrets: [WHO], content: touch $PREFIX/file}}
		about: {repository: "https://github.invalid/o/r"}
	END
	WHO=github run -1 pkgtool build -r r --offline
	has "holds the value of the secret WHO"
}

@test "the error about a malformed spec lacks its password" {
	put broken/recipe.yaml <<-'EOF'
		package: {name: a, version: "1"}
		requirements: {run: ["https://u:secret@h/c::"]}
	EOF
	run -2 pkgtool build --offline -r broken
	has "invalid match spec 'https://h/c::'"
	lacks secret
}

@test "templates, formats and patterns are stored as written" {
	put r/notes.txt <<-'END'
		url=http://localhost:@PORT@/api
		url = "http://localhost:%d/users/bob@example.org" % port
		sed -E 's#https://(.+):(.+)@#https://#'
	END
	echo 'cp "$RECIPE_DIR/notes.txt" "$PREFIX/file"' >r/build.sh
	recipe <<-'END'
		about: {homepage: "https://forum.example.invalid/t/cudaerrorinvalidconfiguration/123"}
		tests:
		  - script: PORT=80; echo http://127.0.0.1:"$PORT"/users/bob@example.org | grep /users/
	END
	run -0 pkgtool build -r r --offline
	lacks credential
	pkgtool test --offline "$(package)"
	same "$(pkgtool rebuild --offline --json "$(package)" | jq .identical)" true
}

@test "a given word changes no URL that has it as part of a name" {
	link=https://h.invalid/t/release-notes/index.html
	recipe <<<"about: {homepage: '$link'}"
	run -0 pkgtool build -r r --offline --env BUILD_TYPE=release
	lacks credential
	same "$(pkgtool inspect --json "$(package)" | jq -r .about.home)" "$link"
}

# stores_no TEXT: neither package of two_outputs has it in its metadata.
stores_no() {
	for name in demo other; do
		rm -rf info
		unzip -p output/linux-*/"$name"-1-*.conda 'info-*' | zstd -dc | tar x
		grep -qF '********' info/recipe/rendered_recipe.yaml
		run -1 grep -rF "$1" info
	done
	rm -r output
}

# two_outputs TOKEN FIELDS: a recipe with TOKEN in its context, which only `demo` may use.
two_outputs() {
	cat >r/recipe.yaml <<-END
		context: {key: '$1'}
		recipe: {name: both, version: '1'}
		outputs:
		  - {package: {name: demo}, $2}
		  - package: {name: other}
	END
}

@test "a value that one output uses as a credential is in no output's copies" {
	echo 'echo "https://bot:${PASS}@h.invalid/x"' >r/fetch.sh
	for token in ghp_A1b2C3d4E5f6G7h8I9j0 open-sesame-now; do
		for use in 'build: {script: {secrets: [TOK], content: "true"}}' \
			'build: {script: "echo https://bot:${{ key }}@h.invalid/x"}' \
			'build: {script: {file: fetch.sh, env: {PASS: "${{ key }}"}}}' \
			'tests: [{script: ["echo https://h.invalid/t/${{ key }}/main"]}]' \
			'about: {homepage: "https://h.invalid/?token=${{ key }}"}'; do
			two_outputs '${{ env.get("TOK") }}' "$use"
			TOK=$token run -0 pkgtool build -r r --offline
			has "other: a credential was left out of"
			stores_no "$token"
		done
	done
}

@test "a variant's value that is a source's or a script's password is in no output's copies" {
	need nginx
	put www/data.txt <<<first
	start_nginx www
	sum=$(sha256sum <www/data.txt)
	url=${NGINX_URL/:\/\//://bot:'${{ key }}'@}/data.txt
	for token in ghp_A1b2C3d4E5f6G7h8I9j0 open-sesame-now; do
		for use in "source: {url: '$url', sha256: '${sum%% *}'}" "build: {script: 'echo $url'}"; do
			two_outputs '${{ token }}' "$use"
			pkgtool build -r r --variant "token=$token"
			stores_no "$token"
		done
	done
}

@test "a fault in a condarc is placed but not quoted, since the line may hold a token" {
	echo 'anaconda_token: [hunter2 }' >~/.condarc
	put app/recipe.yaml <<<'{package: {name: app, version: "1"}, requirements: {host: [zlib]}}'
	run -1 pkgtool nightly --offline -r app --to ./traced
	has ".condarc:1:"
	lacks hunter2
	run -0 grep -rl condarc traced
	run -1 grep -r hunter2 traced
}
