#!/usr/bin/env bats
# The S3 back end against a real MinIO server, behind a relay that can spoil requests.

load ../support/common
load ../support/channel
load ../support/servers

setup_file() {
	isolate "$BATS_FILE_TMPDIR"
	command -v minio >/dev/null || return 0
	start_minio
}

setup() {
	isolate
	need minio
	start_relay "$MINIO_URL"
	export AWS_ENDPOINT_URL=$SERVER_URL
	CHANNEL=s3://chan/test$BATS_TEST_NUMBER
	PUBLIC=$MINIO_URL/chan/test$BATS_TEST_NUMBER
}

teardown() { stop_servers; }
teardown_file() { stop_servers; }

PAIR="demo-1.0-h0_0.conda demo-profiler-1.0-h0_0.conda"

s3_error() {
	jq -nc --argjson status "$1" --arg code "$2" --argjson times "${3:-1}" \
		'{$status, $times, body: "<Error><Code>\($code)</Code><Message>so it says</Message></Error>"}'
}

@test "micromamba installs what is published, promoted and signed, and prune removes it" {
	need micromamba
	openssl genpkey -algorithm ed25519 -out key.pem
	for version in 1.0 2.0; do
		night $version "${version:0:1}"
		pkgtool publish "out-$version" --to "$CHANNEL/" --label nightly --sign-key key.pem
	done
	CONDA_PKGS_DIRS=$PWD/pkgs micromamba create -qy -p ./env --override-channels \
		-c "$PUBLIC/label/nightly" demo-profiler
	same "$(cat env/share/demo.txt)" "demo 2.0"
	run -0 curl -fsSI "$PUBLIC/label/nightly/noarch/repodata.json" "$PUBLIC/index.html"
	has "max-age=0"
	has "text/html"

	pkgtool promote 2.0 --in "$CHANNEL" --from nightly --to main
	pkgtool prune "$CHANNEL" --keep 1
	run -22 curl -fsI "$PUBLIC/label/nightly/linux-64/demo-1.0-h0_0.conda"
	pkgtool withdraw 2.0 --in "$CHANNEL" --label main --reason broken
	silent served "$PUBLIC/linux-64"
	pkgtool withdraw 2.0 --in "$CHANNEL" --label main --undo
	same "$(served "$PUBLIC/linux-64")" "${PAIR//1.0/2.0}"
	pkgtool verify "$CHANNEL" --key key.pem --strict
	same "$(pkgtool list "$PUBLIC" --all --json | jq -r '.[0].state')" pruned
}

@test "16 publishers at once lose nothing" {
	export AWS_ENDPOINT_URL=$MINIO_URL
	pids=()
	for n in {1..16}; do night "$n"; done
	for n in {1..16}; do
		pkgtool publish "out-$n" --to "$CHANNEL" --quiet &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	same "$(served "$PUBLIC/linux-64" | wc -w)" 32
	same "$(pkgtool list "$CHANNEL" --json | jq 'map(select(.state == "published")) | length')" 16
	pkgtool verify "$CHANNEL" --strict
}

@test "odd names are signed and listed, over several pages" {
	fake_build out 'demo=1!2.0+local'
	pkgtool publish out --to "$CHANNEL/é x&y"
	fault 'list-type' reply '{"status": 200, "body": "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"}'
	run -1 pkgtool verify "$CHANNEL/é x&y"
	has "breaks off"
	token=$(s3 GET "chan?list-type=2&max-keys=1&prefix=test$BATS_TEST_NUMBER" |
		grep -o '<IsTruncated>true</IsTruncated>\|<NextContinuationToken>[^<]*</NextContinuationToken>' | tr -d '\n')
	fault 'list-type' reply "$(jq -nc --arg body "<ListBucketResult>$token</ListBucketResult>" '{status: 200, $body}')"
	pkgtool verify "$CHANNEL/é x&y" --strict
	same "$(requests 'map(select(.target | contains("continuation-token")).status) | .[0]')" 200
}

@test "a large file goes up in parts, through a lost part and a failure under status 200" {
	fake_build out demo=1.0,bytes=70000000
	fault 'partNumber=2' drop
	fault '^POST .*uploadId' reply "$(s3_error 200 AccessDenied)"
	run -1 pkgtool publish out --to "$CHANNEL"
	has "AccessDenied: so it says"
	same "$(requests 'map(select(.method == "DELETE").status) | .[0]')" 204
	fault '^POST .*uploadId' forget
	pkgtool publish out --to "$CHANNEL"
	curl -fsS "$PUBLIC/linux-64/demo-1.0-h0_0.conda" | cmp - out/linux-64/demo-1.0-h0_0.conda
}

@test "lost requests, lost replies and passing errors are tried again" {
	night 1.0
	fault '^PUT .*/demo-1' drop
	fault '^PUT .*/demo-profiler' forget
	fault '^PUT .*linux-64/repodata' forget
	fault '^PUT .*ledger' forget
	fault '^GET .*ledger' cut '{"skip": 2}'
	fault '^PUT .*_commit' reply "$(s3_error 503 SlowDown)"
	fault '^PUT .*noarch/repodata' reply "$(s3_error 409 ConditionalRequestConflict)"
	fault '^PUT .*\.log' reply "$(s3_error 400 RequestTimeout)"
	pkgtool publish out-1.0 --to "$CHANNEL"
	same "$(requests 'map(select(.fault)) | length')" 8
	same "$(served "$PUBLIC/linux-64")" "$PAIR"
	pkgtool verify "$CHANNEL" --strict
}

@test "a web page, an empty 200 or an expired token never passes for success" {
	night 1.0
	for request in '^GET .*ledger' '^HEAD .*/demo-1' '^PUT .*/demo-1' '^PUT .*linux-64/repodata'; do
		fault "$request" page
		run -1 pkgtool publish out-1.0 --to "$CHANNEL"
		has "web page"
	done
	fault '^PUT .*linux-64/repodata' reply '{"status": 200}'
	run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "no ETag"
	fault '^PUT' reply "$(s3_error 400 ExpiredToken 99)"
	run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "renew the credentials"
	no_faults
	pkgtool publish out-1.0 --to "$CHANNEL"
	pkgtool verify "$CHANNEL" --strict
}

@test "a file that is there already is kept if it is ours, and never replaced" {
	night 1.0
	s3 PUT "${CHANNEL#s3://}/linux-64/demo-1.0-h0_0.conda" -T out-1.0/linux-64/demo-1.0-h0_0.conda
	pkgtool publish out-1.0 --to "$CHANNEL"
	same "$(served "$PUBLIC/linux-64")" "$PAIR"

	night 2.0
	s3 PUT "${CHANNEL#s3://}/linux-64/demo-2.0-h0_0.conda" --data foreign
	fault '^HEAD .*/demo-2' reply '{"status": 404, "times": 2}'
	run -1 pkgtool publish out-2.0 --to "$CHANNEL"
	has "--build-num"
	same "$(curl -fsS "$PUBLIC/linux-64/demo-2.0-h0_0.conda")" foreign
}

@test "a missing bucket, a wrong region and bad keys are explained" {
	night 1.0
	run -4 pkgtool publish out-1.0 --to s3://absent/x
	has "create the bucket 'absent'"
	fault . reply '{"status": 301, "headers": {"x-amz-bucket-region": "eu-west-3"}}'
	run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "AWS_REGION=eu-west-3"
	AWS_SECRET_ACCESS_KEY=hunter2 run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has SignatureDoesNotMatch
	lacks hunter2
	AWS_ACCESS_KEY_ID='' AWS_SECRET_ACCESS_KEY='' run -1 pkgtool publish out-1.0 --to "$CHANNEL"
	has "no AWS credentials were found"
}

# give_keys REGEX: the relay answers that request with MinIO's keys, as an agent would.
give_keys() {
	fault "$1" reply "$(jq -nc '{status: 200, times: 9, body: ({AccessKeyId: "testkey",
		SecretAccessKey: "testsecret123", Expiration: "2999-01-01T00:00:00Z"} | tojson)}')"
}

@test "keys come from a container's agent or an instance's role, and are renewed once refused" {
	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	night 1.0
	give_keys '^GET /agent'
	fault '^PUT .*/demo-1' reply "$(s3_error 400 ExpiredToken)"
	AWS_CONTAINER_CREDENTIALS_FULL_URI=$SERVER_URL/agent AWS_CONTAINER_AUTHORIZATION_TOKEN=pod \
		pkgtool publish out-1.0 --to "$CHANNEL"
	same "$(requests 'map(select(.target == "/agent").headers.authorization) | join(" ")')" "pod pod"

	fault '^PUT /latest/api/token' reply '{"status": 200, "body": "session"}'
	fault 'security-credentials/$' reply '{"status": 200, "body": "builder\n"}'
	give_keys 'security-credentials/builder$'
	AWS_EC2_METADATA_DISABLED=false AWS_EC2_METADATA_SERVICE_ENDPOINT=$SERVER_URL \
		pkgtool verify "$CHANNEL"
	same "$(requests 'map(select(.target | endswith("/builder")))[0].headers."x-aws-ec2-metadata-token"')" session
}

@test "a web identity gives temporary keys, whose session token is signed" {
	keys=$(curl -fsS --aws-sigv4 aws:amz:us-east-1:sts -u testkey:testsecret123 \
		--data 'Action=AssumeRole&Version=2011-06-15' "$MINIO_URL/")
	fault '^POST /$' reply "$(jq -nc --arg body "${keys//AssumeRole/AssumeRoleWithWebIdentity}" '{status: 200, $body}')"
	unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
	night 1.0
	echo identity >token
	AWS_ENDPOINT_URL_STS=$SERVER_URL AWS_ROLE_ARN=arn:role AWS_WEB_IDENTITY_TOKEN_FILE=token \
		pkgtool publish out-1.0 --to "$CHANNEL"
	same "$(requests '.[1:] | all(.headers."x-amz-security-token")')" true
}

@test "which-commit reads a private bucket through ranges and a cached index" {
	fake_build site demo=1.0,bytes=2000000 --loose
	pkgtool index site
	s3 PUT private
	for file in linux-64/{repodata.json,demo-1.0-h0_0.conda} noarch/repodata.json; do
		s3 PUT "private/$file" -T "site/$file"
	done
	for _ in cold warm; do
		run -0 pkgtool which-commit demo=1.0 -c s3://private --short
		has aaaaaaaa
	done
	same "$(requests 'map(select(.target == "/private/linux-64/repodata.json").status) | tojson')" "[200,304]"
	(($(requests 'map(.sent) | add') < 256 * 1024))
}

@test "a bucket holds a hosted service's ledger and signatures" {
	start_python hosted quetz
	export QUETZ_SERVER_URL=$SERVER_URL QUETZ_API_KEY=$HOSTED_TOKEN
	openssl genpkey -algorithm ed25519 -out key.pem
	night 1.0
	pkgtool publish out-1.0 --to quetz://127.0.0.1/team --ledger "$CHANNEL" --sign-key key.pem
	pkgtool verify quetz://127.0.0.1/team --ledger "$CHANNEL" --key key.pem --strict
}
