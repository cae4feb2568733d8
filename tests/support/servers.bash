# Servers on loopback. Load it after common, and call stop_servers from the teardown that matches
# the place where they were started: teardown for a test or setup, teardown_file for setup_file.

SERVERS=$REPO/tests/support/servers
export HOSTED_TOKEN=stand-in-secret no_proxy=127.0.0.1${no_proxy:+,$no_proxy}

servers_dir() {
	echo "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/servers"
}

# serve DIR COMMAND...: run COMMAND until stop_servers, with its output in DIR.
serve() {
	local dir=$1
	shift
	mkdir -p "$dir"
	"$@" >"$dir/stdout" 2>"$dir/stderr" 3>&- </dev/null &
	echo $! >"$dir/pid"
}

stop_servers() {
	local file
	for file in "$(servers_dir)"/*/pid; do
		[[ -e $file ]] || continue
		{ kill -9 "$(<"$file")" && wait "$(<"$file")"; } 2>/dev/null || true
		rm -f "$file"
	done
}

new_server_dir() {
	mkdir -p "$(servers_dir)" && mktemp -d "$(servers_dir)/$1.XXXXXX"
}

# Drops any real credentials, and gives each service an invalid URL in place of its default.
forget_real_services() {
	local name invalid=no-server-was-started
	for name in $(compgen -e); do
		case $name in
		AWS_* | S3_* | ANACONDA_* | BINSTAR_* | PREFIX_* | QUETZ_* | ARTIFACTORY_* | RATTLER_AUTH_FILE | NETRC)
			unset "$name"
			;;
		esac
	done
	export AWS_EC2_METADATA_DISABLED=true AWS_ENDPOINT_URL=$invalid ANACONDA_SERVER_URL=$invalid
	export PREFIX_SERVER_URL=$invalid QUETZ_SERVER_URL=$invalid ARTIFACTORY_SERVER_URL=$invalid
}

# start_nginx ROOT [DIRECTIVES]: serve a folder at $NGINX_URL. Each line of $NGINX_LOG is
# "METHOD PATH STATUS BYTES".
start_nginx() {
	local dir port
	dir=$(new_server_dir nginx) port=$(free_port)
	export NGINX_URL=http://127.0.0.1:$port NGINX_LOG=$dir/access.log
	cat >"$dir/nginx.conf" <<-END
		daemon off; master_process off; pid nginx.pid; events {}
		http {
			log_format brief '\$request_method \$uri \$status \$body_bytes_sent';
			access_log access.log brief;
			client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
			uwsgi_temp_path .; scgi_temp_path .;
			types { text/html html; application/json json; }
			server { listen 127.0.0.1:$port; root "$(realpath -m "$1")"; ${2:-} }
		}
	END
	PATH=$PATH:/usr/sbin serve "$dir" nginx -p "$dir" -c nginx.conf -e stderr
	eventually test -s "$dir/nginx.pid"
}

# start_git ROOT: serve the repositories below a folder at $GIT_URL, with `git daemon`.
start_git() {
	local dir port
	dir=$(new_server_dir git) port=$(free_port)
	export GIT_URL=git://127.0.0.1:$port GIT_LOG=$dir/stderr
	serve "$dir" "$(git --exec-path)/git-daemon" --verbose --export-all --listen=127.0.0.1 \
		--port="$port" --base-path="$(realpath -m "$1")"
	eventually grep -qs 'Ready to rumble' "$GIT_LOG"
}

# git_requests: how many fetches that server has seen since the last call.
git_requests() {
	grep -ac 'Request upload-pack' "$GIT_LOG" || true
	: >"$GIT_LOG"
}

# s3 METHOD PATH [CURL OPTION...]: a signed request to MinIO.
s3() {
	curl -fsS -X "$1" --aws-sigv4 aws:amz:us-east-1:s3 -u testkey:testsecret123 \
		-H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "${@:3}" "$MINIO_URL/$2"
}

# start_minio: s3://chan, which anyone may read at $MINIO_URL/chan, and the variables to write it.
start_minio() {
	local dir port
	dir=$(new_server_dir minio) port=$(free_port)
	forget_real_services
	export MINIO_URL=http://127.0.0.1:$port
	export AWS_ENDPOINT_URL=$MINIO_URL AWS_ACCESS_KEY_ID=testkey AWS_SECRET_ACCESS_KEY=testsecret123
	serve "$dir" env HOME="$dir" MINIO_ROOT_USER=testkey MINIO_ROOT_PASSWORD=testsecret123 \
		MINIO_UPDATE=off MINIO_BROWSER=off minio server "$dir/data" --address "127.0.0.1:$port" --quiet
	eventually curl -fso /dev/null "$MINIO_URL/minio/health/cluster"
	eventually s3 PUT chan
	s3 PUT 'chan?policy=' --data '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow",
		"Principal": {"AWS": ["*"]}, "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::chan/*"]}]}'
}

# start_python SCRIPT ARGUMENT: one of tests/support/servers, at $SERVER_URL.
start_python() {
	SERVER_DIR=$(new_server_dir "$1")
	serve "$SERVER_DIR" python3 -B "$SERVERS/$1.py" "$SERVER_DIR" "$2"
	eventually grep -qs '^http' "$SERVER_DIR/stdout"
	SERVER_URL=$(<"$SERVER_DIR/stdout")
	: >"$SERVER_DIR/requests.jsonl"
	export SERVER_DIR SERVER_URL
}

# start_relay URL: the server at URL again, at $SERVER_URL, where `fault` and `requests` work.
start_relay() {
	start_python relay "$1"
}

# start_hosted anaconda|prefix|quetz|artifactory: a stand-in, and the variables that lead to it.
# $HOSTED_CHANNEL is its channel for pkgtool, and $HOSTED_CLIENT_URL the same for conda clients.
start_hosted() {
	forget_real_services
	start_python hosted "$1"
	export HOSTED_CHANNEL=$1://127.0.0.1/team HOSTED_CLIENT_URL
	case $1 in
	anaconda)
		export ANACONDA_SERVER_URL=$SERVER_URL ANACONDA_API_TOKEN=$HOSTED_TOKEN
		HOSTED_CHANNEL=anaconda://team
		HOSTED_CLIENT_URL=$(curl -fsS "$SERVER_URL/" | jq -r .conda_url)/team
		;;
	prefix)
		export PREFIX_SERVER_URL=$SERVER_URL PREFIX_API_KEY=$HOSTED_TOKEN
		HOSTED_CLIENT_URL=$SERVER_URL/team
		;;
	quetz)
		export QUETZ_SERVER_URL=$SERVER_URL QUETZ_API_KEY=$HOSTED_TOKEN
		HOSTED_CLIENT_URL=$SERVER_URL/get/team
		;;
	artifactory)
		export ARTIFACTORY_SERVER_URL=$SERVER_URL/artifactory ARTIFACTORY_TOKEN=$HOSTED_TOKEN
		HOSTED_CLIENT_URL=$SERVER_URL/artifactory/api/conda/team
		;;
	esac
}

# fault REGEX ACTION [JSON]: spoil a coming request, as servers/loopback.py describes.
fault() {
	jq -nc --arg match "$1" --arg action "$2" --arg id "$RANDOM$RANDOM" \
		--argjson more "${3:-null}" '{$match, $action, $id} + $more' >>"$SERVER_DIR/faults.jsonl"
}

no_faults() {
	rm -f "$SERVER_DIR/faults.jsonl" "$SERVER_DIR/held"
}

# requests FILTER: run jq on the array of the requests that the server has seen.
requests() {
	jq -sr "$1" "$SERVER_DIR/requests.jsonl"
}

# served URL: the file names in the index of the subdir at URL, on one line.
served() {
	curl -fsS "$1/repodata.json" | jq -r '.packages + ."packages.conda" | keys | join(" ")'
}
