# shellcheck disable=SC2016 # recipes and scripts expand their own variables
load ../support/common
load ../support/project
load ../support/servers

setup() {
	isolate
	make_project
	sed -i 's/build: {script: runtime.sh}/build: {script: runtime.sh, variant: {use_keys: [cuda, mpi]}}/' recipes/app/recipe.yaml
	printf 'cuda: [11, 12]\nmpi: [a, b, c]\n' >recipes/app/variants.yaml
}

teardown() { stop_servers; }

@test "48 runtime variants and a profiler are 49 steps, spread evenly, each in one partition" {
	printf 'cuda: [%s]\nmpi: [a, b, c]\n' "$(seq -s , 16)" >recipes/app/variants.yaml
	pkgtool plan --partition-count 4 >plan.json
	same "$(jq -c '[.jobs[].steps | length] | sort' plan.json)" "[12,12,12,13]"
	same "$(jq '[.jobs[].steps[]] | unique | length' plan.json)" 49
	silent ran
}

@test "three jobs with their own caches over one bucket publish the bytes of a single build" {
	need minio
	start_minio
	move_upstream
	pkgtool plan --partition-count 3 --remote-cache s3://chan/cache >plan.json
	move_upstream
	for index in 0 1 2; do
		PKGTOOL_CACHE=$PWD/cache$index eval "$(jq -r ".jobs[$index].command" plan.json)"
	done
	same "$(ran | xargs -n1 | sort | uniq -c | xargs)" "1 check 1 profiler 6 runtime"
	run -2 pkgtool publish output/share-0 output/share-2 --to channel
	eval "$(jq -r .publish plan.json)"

	pkgtool build -q --versions output/VERSIONS --no-cache --output-dir single
	same "$(cd channel/label/nightly && sha256sum ./*/*.conda)" "$(cd single && sha256sum ./*/*.conda)"
	ran
	# Among all the runtimes, the profiler's test may meet another one than in its partition.
	PKGTOOL_CACHE=$PWD/cache3 pkgtool build -q --versions output/VERSIONS --remote-cache s3://chan/cache --test skip
	silent ran
}

@test "partitions that were planned from other inputs are refused" {
	pkgtool build -q --partition-count 2 --partition-index 0 --output-dir a
	echo '# edit' >>recipes/app/profiler.sh
	pkgtool build -q --partition-count 2 --partition-index 1 --output-dir b
	run -2 pkgtool publish a b --to channel
	[ ! -e channel/noarch ]
}

@test "a partition with no work still joins, and an exact pin keeps steps together" {
	printf 'cuda: [11, 12]\nmpi: [a]\n' >recipes/app/variants.yaml
	sed -i 's/run: .*/run: ["${{ pin_subpackage(\\"runtime\\", exact=True) }}"]/' recipes/app/recipe.yaml
	for index in 0 1 2; do
		pkgtool build -q --partition-count 3 --partition-index $index --output-dir "out$index"
	done
	same "$(statuses out0)|$(statuses out1)|$(statuses out2)" "runtime=built profiler=built|runtime=built profiler=built|"
	run -0 pkgtool publish out0 out1 out2 --to channel
}

@test "plan has no jobs when nothing is new, and gives the next build number after an edit" {
	pkgtool nightly -q
	same "$(pkgtool plan --format github)" '{"include":[]}'
	run -0 pkgtool plan --format gitlab
	has nothing-new
	echo '# edit' >>recipes/app/profiler.sh
	same "$(pkgtool plan --format github | jq '.include | length')" 6
	run -0 pkgtool plan --format gitlab --partition-count 2 --sign-key key.pem
	has "--label nightly --sign-key key.pem"
	has "build-1:"
	has "--build-num 1"
	has "pkgtool publish output/share-0 output/share-1"
}

@test "jobs have their plan's digest, solve afresh, and are given no password" {
	options=(--env IDX=https://u:hunter2@host/ --env 'WORDS=a b' --variant mpi=https://u:hunter2@host/)
	pkgtool plan --partition-count 1 "${options[@]}" >plan.json
	run -1 grep hunter2 plan.json
	run -0 jq -r '.jobs[0].command' plan.json
	has " --refresh"
	eval "$output"
	eval "$(jq -r .publish plan.json)"
	pkgtool plan "${options[@]}" >again.json
	same "$(jq -c '[.new, .jobs]' again.json)" '[false,[]]'
}

@test "a remote cache that cannot be reached costs only time" {
	forget_real_services
	AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b AWS_ENDPOINT_URL=http://127.0.0.1:$(free_port) \
	PKGTOOL_HTTP_RETRIES=0 run -0 pkgtool build --variant cuda=1 --variant mpi=a --remote-cache s3://chan/cache
	has "going on without the remote cache"
}

@test "the GitHub workflows pass actionlint" {
	need actionlint
	actionlint "$REPO"/ci/github-*.yml
	cmp "$REPO/ci/github-test.yml" "$REPO/.github/workflows/test.yml"
}
