#!/usr/bin/env bats
# `measure`'s files, and `metrics`.
# shellcheck disable=SC2016,SC2154

load ../support/common
load ../support/processes

setup() { isolate; }

# staged DIR LINE...: measure a command that writes these lines.
staged() {
	pkgtool measure --out "$1" --stages -- sh -c 'printf "%s\n" "$@" >"$PKGTOOL_STAGE_FIFO"' sh "${@:2}"
}

@test "without --stages the layout is flat and the variable is unset" {
	PKGTOOL_STAGE_FIFO=outer run -0 pkgtool measure -q --out 'é m' -- \
		sh -c 'head -c 3000000 /dev/zero >file; echo "${PKGTOOL_STAGE_FIFO-unset}"'
	same "$output" unset
	for name in cpu memory io network paging overall-metrics; do
		(($(wc -l <"é m/$name.csv") >= 2))
	done
	head -1 'é m/cpu.csv' | grep -q cpu0_percent
	test ! -e 'é m/stages.csv'
	pkgtool metrics 'é m' --json >summary.json
	check summary.json '.overall | .write_bytes >= 3000000 and .peak_memory_bytes > 0'
	check summary.json '(.monitors | index("perf")) or (.notes | any(test("perf monitor")))'
}

@test "each stage has its own figures, and what lies between is not measured" {
	make_hog
	put work <<'END'
mark() { echo "$1" >"$PKGTOOL_STAGE_FIFO"; }
mark "START big"; ./hog 80 1.2; mark "SCORE 12.5"; mark STOP
until [ -e m/big/cpu.csv ]; do sleep 0.02; done
./hog 200 0
mark "START small"; sleep 0.3; mark STOP
END
	pkgtool measure --out m --stages -- sh work
	check m/stages.json 'map(.stage) == ["big", "small"] and .[0].score == 12.5'
	check m/stages.json '.[0].peak_memory_bytes / 1048576 | . > 75 and . < 100'
	check m/stages.json '(.[1].peak_memory_bytes // 0) < 20e6'
	[[ $(<m/big/overall-metrics.csv) == score,wall_s,*$'\n'12.5,* ]]
	[[ $(<m/small/overall-metrics.csv) == wall_s,* ]]
	same "$(wc -l <m/stages.csv)" 3
	test ! -e m/cpu.csv
	grep -q '<path class="memory" d="M0 100H[0-9]*V[0-9.]*H' m/report.html
}

@test "hostile names and junk lose nothing, stay inside the folder, and stay text" {
	mkdir -p out/m elsewhere
	ln -s ../../elsewhere out/m/link
	run -0 staged out/m STOP 'SCORE 1' 'START a' 'SCORE nan' $'START a\r' 'SCORE -2' 'START ../x' \
		'START =1+1' 'START "q", <script>' 'START stages.csv' 'START link' $'\xff\e[2Jjunk' 'START /'
	has "stage 'a' had no STOP"
	has 'SCORE nan'
	has '\xff\x1b[2Jjunk'
	same "$(ls out)$(ls elsewhere)" m
	check out/m/stages.json '[.[].folder] | unique | length == 8'
	check out/m/stages.json '.[1] | .stage == "a" and .folder == "a-2" and .score == -2'
	same "$(find out/m -mindepth 2 -name cpu.csv | wc -l)" 8
	grep -q "^'=1+1," out/m/stages.csv
	grep -q '^"""q"", <script>",' out/m/stages.csv
	run -1 grep '<script' out/m/report.html
}

@test "a writer never blocks, however much or often it writes" {
	pkgtool measure -q --out m --stages --timeout 60 -- sh -c '
		head -c 5000000 /dev/zero | tr "\0" x >"$PKGTOOL_STAGE_FIFO"
		seq 20000 >"$PKGTOOL_STAGE_FIFO"
		for i in $(seq 100); do echo "START s" >"$PKGTOOL_STAGE_FIFO"; done
		printf "START last" >"$PKGTOOL_STAGE_FIFO"'
	check m/stages.json 'length == 101 and .[100].stage == "last"'
}

@test "stages can be marked from within a guard" {
	pkgtool measure --out m --stages -- pkgtool guard --hold -- sh -c 'echo START a >"$PKGTOOL_STAGE_FIFO"'
	check m/stages.json 'length == 1'
}

@test "a run without any stage says so" {
	run -0 pkgtool measure --out m --stages -- true
	has "no stage was measured"
	check m/stages.json '. == []'
}

@test "a second run replaces the first's files, and no others" {
	staged m 'START old' 'START kept'
	touch m/mine m/kept/mine
	staged m 'START new'
	same "$(cd m && echo * kept/*)" "kept mine new report.html run.json stages.csv stages.json kept/mine"
}

@test "--json keeps stdout for the result" {
	pkgtool measure --out m --json -- echo noise >result.json
	check result.json '.result.exit_status == 0 and .overall.wall_s > 0'
}

@test "metrics writes the same summaries again" {
	staged m 'START a' 'SCORE 3' STOP
	cp -r m first
	rm m/stages.* m/report.html m/a/overall-metrics.csv
	run -0 pkgtool metrics m
	has score
	diff -r first m
}

@test "scores come from a file and are kept" {
	staged m 'START a' 'SCORE 1' 'START b'
	printf '\xef\xbb\xbf{"b": 2.5, "c": 1}\r\n' >scores.json
	run -0 pkgtool metrics m --scores scores.json
	has "there is no stage 'c'"
	pkgtool metrics m
	check m/stages.json 'map(.score) == [1, 2.5]'
	echo '{"a": "fast"}' >scores.json
	run -2 pkgtool metrics m --scores scores.json
	has "the score of 'a' is not a number"
	echo '{"a" 1}' >scores.json
	run -2 pkgtool metrics m --scores scores.json
	has scores.json:1:
}

@test "missing columns, files and numbers are warnings" {
	staged m 'START a' STOP
	printf 'time_s,interval_s\n1,1\n' >m/a/memory.csv
	printf '"time_s",interval_s,cpu_s\r\n1,1,0.5\r\n2,1,oops\r\n3,1,0.25\r\n4' >m/a/cpu.csv
	rm m/a/io.csv
	run -0 pkgtool metrics m
	has "the column peak_bytes is missing"
	has "m/a/io.csv"
	has "not numbers"
	check m/stages.json '.[0] | .cpu_s == 0.75 and (has("peak_memory_bytes") | not)'
}

@test "bare CSV files can be summarised" {
	printf 'time_s,interval_s,cpu_s\n3,1,1\n4,1,0.5\n' | put m/solve/cpu.csv
	pkgtool metrics m
	check m/stages.json '.[0] | .stage == "solve" and .wall_s == 2 and .cpu_percent == 75'
}

@test "two runs are compared stage by stage, without dividing by zero" {
	staged a 'START x' 'SCORE 10' 'START zero' 'SCORE 0' 'START dropped'
	staged b 'START zero' 'SCORE 5' 'START x' 'SCORE 15' 'START added'
	run -0 pkgtool metrics a b
	has "+50.0%"
	has "'added' is only in b"
	lacks inf
	pkgtool metrics a b --json >changes.json
	check changes.json 'map(.only_in) == [null, null, "before", "after"]'
	check changes.json '.[1].figures.score == {before: 0, after: 5}'
}

@test "a folder without metrics, a newer format and a record that points outside are refused" {
	mkdir m
	run -2 pkgtool metrics m
	has "holds no metrics"
	echo '{"format": 1, "stages": [{"stage": "a", "folder": "../x"}]}' >m/run.json
	run -2 pkgtool metrics m
	has "m/run.json is damaged"
	echo '{"format": 2}' >m/run.json
	run -2 pkgtool measure --out m -- touch ran
	has "format 2"
	same "$(ls . m)" $'.:\nm\n\nm:\nrun.json'
}
