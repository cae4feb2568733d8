# For tests of the supervisor and the guard.

# gone PID_FILE...: none of the processes whose ids the files hold is still running.
gone() {
	local file state
	for file; do
		[[ -s $file ]] || return 1
		state=$(cut -d' ' -f3 "/proc/$(<"$file")/stat" 2>/dev/null) || continue
		[[ $state == Z ]] || return 1
	done
}

# background COMMAND...: start it, with its id in $job. `stop_jobs` ends it.
background() {
	"$@" 3>&- &
	job=$!
	started_jobs+=("$job")
}

# finish PID: wait for a background command, and put its exit status in $status.
finish() {
	local i
	status=0
	# shellcheck disable=SC2034 # the caller reads it
	wait "$1" || status=$?
	for i in "${!started_jobs[@]}"; do
		[[ ${started_jobs[i]} != "$1" ]] || unset 'started_jobs[i]'
	done
}

# For teardown.
stop_jobs() {
	local pid
	for pid in "${started_jobs[@]}"; do
		{ kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true
	done
	[[ -z ${shared_folder-} ]] || rm -rf "$shared_folder"
}

# share_with_nobody: work in a folder like /tmp, with a copy of pkgtool that any user can run.
# "${as_nobody[@]}" then starts a command as that user.
share_with_nobody() {
	((EUID == 0)) || skip "only root can act as another user"
	need setpriv
	shared_folder=$(mktemp -d /tmp/pkgtool-test-XXXXXX)
	chmod 1777 "$shared_folder"
	cp "$PKGTOOL" "$shared_folder/pkgtool"
	cd "$shared_folder" || return
	export HOME=$shared_folder TMPDIR=$shared_folder PATH=$shared_folder:/usr/bin:/bin
	export PKGTOOL_GUARD_LOCK=$shared_folder/guard.lock
	# shellcheck disable=SC2034 # the caller reads it
	as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

# hog MIB SECONDS is a program that fills that much memory and keeps it that long.
make_hog() {
	cc -x c -o hog - <<'END'
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
char *memory;
int main(int argc, char **argv)
{
	for (int mib = atoi(argv[1]); mib > 0; mib--) {
		memset(memory = malloc(1 << 20), 1, 1 << 20);
		usleep(2000);
	}
	return usleep(atof(argv[2]) * 1e6);
}
END
}

# check FILE FILTER: the jq filter is true of the file.
check() {
	jq -e "$2" "$1" >/dev/null || { printf 'not true: %s\nof:\n%s\n' "$2" "$(<"$1")" && return 1; }
}
