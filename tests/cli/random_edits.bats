# slow
load ../support/common

@test "after any edit a warm cache equals a cold one, the night is new, and the record is true" {
	isolate
	python3 "$REPO/tests/support/random_edits.py" projects | sed 's/^/# /' >&3
	same "${PIPESTATUS[0]}" 0
}
