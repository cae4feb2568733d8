# shellcheck shell=bash
# The demo's upstream repositories and release project, all below the working directory.

upstream_commit() {
	git -C "upstream/$1" add -A
	git -C "upstream/$1" -c user.name=demo -c user.email=demo@example.invalid \
		-c commit.gpgsign=false commit -q -m "$2"
}

pin_engine_in_runtime() {
	cat >upstream/runtime/engine.json <<-EOF
		{
		  "engine": {
		    "git_url": "$PWD/upstream/engine",
		    "git_tag": "$(git -C upstream/engine rev-parse HEAD)"
		  }
		}
	EOF
	upstream_commit runtime "$1"
}

demo_create() {
	mkdir recipes
	cp -r "$REPO/recipes/demo" recipes/
	cp -r "$REPO/scripts/demo-upstream" upstream
	git init -q -b main upstream/engine
	git init -q -b main upstream/runtime
	upstream_commit engine "Log the time of each task"
	git -C upstream/runtime -c user.name=demo -c user.email=demo@example.invalid \
		-c commit.gpgsign=false commit -q --allow-empty -m "Open the 1.0 cycle"
	git -C upstream/runtime -c tag.gpgsign=false tag v1.0.dev
	pin_engine_in_runtime "Run two tasks on the engine"
	cat >VERSIONS <<-EOF
		[pin runtime]
		url = upstream/runtime
		track = main

		# Whatever engine the pinned runtime commit itself pins.
		[pin engine]
		from = runtime:engine.json
		tie = true

		[nightly]
		channel = ./channel
		label = nightly
		keep = 30
	EOF
}

# A day's work upstream: the log's records grow a field, and the runtime takes the new engine.
demo_change_log_format() {
	sed -i 's/^\tuint64_t nanoseconds;/\tint64_t input;\n&/' upstream/engine/eventlog.h
	sed -i 's/\.mark = EVENT_MARK/&, .input = input/' upstream/engine/engine.c
	upstream_commit engine "Log the input of each task"
	pin_engine_in_runtime "Update the engine"
}

# unpack PACKAGE FOLDER: the payload, with no conda client.
unpack() {
	mkdir -p "$2"
	unzip -p "$1" 'pkg-*' | zstd -dq | tar -x -C "$2"
}
