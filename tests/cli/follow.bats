# A downstream project follows another's nights.
# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project
load ../support/downstream
load ../support/servers

setup() {
	isolate
	make_projects
}

teardown() { stop_servers; }

# taken [OUTPUT]: how many lines of upstream's data each of the set's packages was built against.
taken() {
	local folder=${1:-app/output} path
	for path in $(jq -r '.packages[] | select(.name == "app").path' "$folder/set.json"); do
		member "$folder/$path" share/app/data | wc -l
	done | xargs
}

withdraw_newest_rt() {
	pkgtool withdraw -q latest --series rt --in ./channel --label nightly --reason broken
}

@test "a new build of a followed dependency makes a night, and nothing else does" {
	night app true
	night app false
	night util true --rebuild
	night app false

	move_upstream
	night rt true
	night app true
	same "$(taken)" "2 2"
	night app false
	same "$(grep -c followed app/VERSIONS)" 0

	withdraw_newest_rt
	night app true
	same "$(taken)" "1 1"

	# One variant is enough, also for the same commit.
	move_upstream
	night rt true --variant device=gpu
	night app true
	same "$(taken | tr ' ' '\n' | sort | xargs)" "1 3"

	# The recipe cannot take this one.
	move_upstream
	git -C upstream tag v2.0
	night rt true
	night app false
	night app true --rebuild
}

@test "a plan's jobs take the builds that it saw, and agree with a night" {
	(cd app && pkgtool plan -q -c "$LABEL") >plan.json
	move_upstream
	night rt true
	for job in 0 1; do
		cp -r app "job$job"
		(cd "job$job" && jq -r ".jobs[$job].command" ../plan.json | PKGTOOL_CACHE=$PWD/../cache$job sh -e >/dev/null)
		cp -r "job$job/output/share-$job" app/output
		same "$(taken "app/output/share-$job")" 1
		same "$(jq .input_digest "app/output/share-$job/set.json")" "$(jq .input_digest plan.json)"
	done
	(cd app && jq -r .publish ../plan.json | sh -e >/dev/null)

	(cd app && pkgtool plan -q -c "$LABEL") >plan.json
	same "$(jq .new plan.json)" true
	withdraw_newest_rt
	run -1 env -C app sh -c "$(jq -r '.jobs[0].command' plan.json)"
	has "the night follows rt-1.0.post1"
	has "cannot be had any more"
	has "start the night again"
	night app false
}

@test "it follows through a sibling's exports, in a meta.yaml, and what is only needed to run" {
	rm app/recipes/app/*
	put app/recipes/app/meta.yaml <<'EOF'
package: {name: app-split, version: "1"}
outputs:
  - name: libapp
    build: {run_exports: [libapp]}
    requirements: {host: ["rt * gpu_*"]}
  - name: app
    script: app.sh
    requirements: {host: [libapp], run: [util]}
EOF
	echo 'install -D "$PREFIX/share/rt/data" "$PREFIX/share/app/data"' >app/recipes/app/app.sh
	sed -i 's/follow = rt/follow = RT, util/' app/VERSIONS
	night app true
	same "$(awk '$2 == "=" && NF == 9 { print $3, $5, $6, $8 }' app/output/VERSIONS | sed 's/ h[0-9a-f]*_/ /' | xargs)" \
		"app host rt gpu_0 app run util 0 libapp host rt gpu_0"
	move_upstream
	night rt true --variant device=cpu
	night app false
	night util true --rebuild
	night app true
}

@test "an optional output that cannot be solved costs nothing, and other bytes under a followed name do" {
	put app/recipes/extra/recipe.yaml <<<'{package: {name: extra, version: "1"}, requirements: {host: [rt >5]}}'
	echo 'optional = extra' >>app/VERSIONS
	run -0 env -C app pkgtool plan -c "$LABEL"
	has "warning: cannot tell which builds extra follows"
	sed -i -E 's/ [0-9a-f]{64}/ 00/' app/output/VERSIONS
	run -1 env -C app pkgtool build -c "$LABEL" --versions output/VERSIONS --only app
	has "the channel has other bytes under its name"
}

@test "a name that cannot be followed is an error" {
	cd app
	sed -i 's/follow = rt/follow = utl/' VERSIONS
	run -2 pkgtool plan -c "$LABEL"
	has "VERSIONS:3:"
	has "no output depends on it"
	has "did you mean 'util'?"
	sed -i 's/follow = utl/follow = app/' VERSIONS
	run -2 pkgtool nightly -c "$LABEL"
	has "app is an output of this project"
	sed -i 's/follow = app/follow = rt/' VERSIONS
	put ../empty/noarch/repodata.json <<<'{}'
	run -1 pkgtool nightly -c ../empty
	has "cannot tell which builds app"
	has "name each channel"
	run -2 pkgtool plan --offline -c s3://chan/label/nightly
	has "give the URL that conda installs from"
	printf '[followed]\nrt = 1.0\n' >>VERSIONS
	run -2 pkgtool build -c "$LABEL"
	has "VERSIONS:5:"
	has 'write `follow = NAME`'
}

@test "each platform follows its own builds, and a tool in build follows those of either machine" {
	sed -i 's/version: "1"}/&\nbuild: {string: "${{ target_platform[6:] }}_${{ build_number }}"}/' util/recipes/util/recipe.yaml
	echo 'platforms = linux-64 linux-aarch64' | tee -a rt/VERSIONS util/VERSIONS >>app/VERSIONS
	sed -i 's/, util\]/]\n  build: [util]/' app/recipes/app/recipe.yaml
	sed -i 's/follow = rt/& util/' app/VERSIONS
	night rt true
	night util true
	night app true
	same "$(awk '$4 == "linux-aarch64" && /device=gpu/ { print $5, $6, $8 }' app/output/VERSIONS | xargs)" \
		"build/linux-64 util 64_1 build/linux-aarch64 util aarch64_1 host rt gpu_1"
	night app false
	move_upstream
	night rt true --target-platform linux-aarch64 --series rt-arm
	night app true
	same "$(taken | tr ' ' '\n' | sort | xargs)" "1 1 2 2"
}

@test "a real solver is held too, to a package that only comes with another" {
	need micromamba nginx
	echo 'requirements: {run: ["rt * gpu_*"]}' >>util/recipes/util/recipe.yaml
	night util true -c "$LABEL"
	sed -i 's/host: .*/host: [util]/' app/recipes/app/recipe.yaml
	start_nginx "$PWD/channel"
	(cd app && pkgtool plan -q -c "$NGINX_URL/label/nightly") >plan.json
	move_upstream
	night rt true
	(cd app && jq -r '.jobs[].command' ../plan.json | sh -e >/dev/null)
	same "$(taken app/output/share-0)" 1
	(cd app && jq -r .publish ../plan.json | sh -e >/dev/null)
	LABEL=$NGINX_URL/label/nightly night app true
	same "$(taken)" 2
}
