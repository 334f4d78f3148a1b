# shellcheck shell=bash
# The report formats, as their real readers take them.

# shellcheck source=lib/formats.sh
source "$ROOT/harness/tests/e2e/lib/formats.sh"

test_points_and_expectations() {
	cat >archrig.yml <<-'END'
		cases:
		  points: {command: "printf '1..5\\nok 1 - a\\nok 2 - a\\nnot ok 3 - b\\n# got 4\\nok 4 # SKIP no fpu\\nnot ok 5 # TODO later\\n'"}
		  known: {command: "printf '1..1\\nnot ok 1 - c\\n'", expect: {reason: an old bug}}
		  skipped: {command: exit 77}
		  mended: {command: exit 0, expect: {reason: fixed by now}}
		  fine: {command: exit 0}
		  broken: {source: broken.c}
	END
	printf 'int main(void)\n{\n\treturn nothing;\n}\n' >broken.c
	run_cases 1 -t ppc32
	render 1 "$RESULTS"
	expect_equal "$(junit '//testcase[@classname="ppc32.points"]/@name' | xargs)" \
		'name=points name=a name=a (2) name=b name=point 4 name=point 5'
	expect_equal "$(junit 'contains(//testcase[@name="b"]/failure, "got 4")')" true
	expect_equal "$(junit 'count(//testcase[@classname="ppc32.known"]/skipped)')" 2
	expect_equal "$(sed -n 's/^:test-result: //p' driver.trs | xargs)" 'FAIL FAIL XFAIL SKIP FAIL PASS'
	expect_in report.github '^::error file=archrig.yml,line=5,.*delete that'
	expect_in report.github '^::error file=broken.c,line=3,'
	expect_in report.github '^::error title=points on ppc32.*failed: b'
	expect_equal "$(grep -c '^::error' report.github)" 3

	run_cases 0 -t ppc32 known skipped fine
	render 0 "$RESULTS"
}

test_changes_flakiness_and_unfinished_runs() {
	printf '%s\n' cases: '  worse: {command: exit 0}' '  mended: {command: exit 1}' \
		'  same: {command: exit 1}' '  removed: {command: exit 0}' >archrig.yml
	run_cases 1 -t ppc32
	local before=$RESULTS word format
	sed -i '/worse/s/0/1/; /mended/s/1/0/; s/removed/added/' archrig.yml
	run_cases 1 -t ppc32 --baseline "$before"
	render 1 "$RESULTS"
	for format in ${FORMATS/json/}; do
		for word in regressed:worse fixed:mended known:same new:added gone:removed; do
			expect_in "report.$format" "${word%:*} \(1\): ${word#*:} on ppc32"
		done
	done

	# The attempts of a failure and a pass, put together as those of one flaky cell.
	printf '%s\n' cases: '  one: {command: "echo first evidence; exit 1"}' '  two: {command: exit 0}' >archrig.yml
	run_cases 1 -t ppc32
	rm "$RESULTS/results.json"
	jq -sc 'sort_by(.case) | (.[0] | .continues = true), (.[1] | ., (.case = "one" | .attempt = 2))' \
		"$RESULTS/attempts.jsonl" >flaky
	cp flaky "$RESULTS/attempts.jsonl"
	render 1 "$RESULTS"
	expect_in_every_format 'flaky: 1 of 2 attempts failed'
	for format in text tap junit html markdown; do
		expect_in "report.$format" 'first evidence'
	done
	jq -c '.allows_flaky = true' flaky >"$RESULTS/attempts.jsonl"
	render 0 "$RESULTS"
	expect_equal "$(junit 'count(//flakyFailure)')" 1
	expect_in report.github '^::warning .*flaky'

	sed -n 2p flaky >"$RESULTS/attempts.jsonl"
	render 3 "$RESULTS"
	expect_in_every_format 'not run \(1\): one on ppc32|"complete": false'
}

test_what_a_case_prints_stays_text() {
	local format
	cat >archrig.yml <<-'END'
		cases:
		  "<b>*x*`|` # TODO ##[error] @me www.a.example\\":
		    command: "cat noise >&2; cat noise; exit 1"
		    files: [noise]
	END
	printf '%b\n' '1..2' 'not ok 1 - </failure><script>alert(1)</script>' '# ]]> &bogus; \xef\xbf\xbf \xff\0 \033[31m' \
		'ok 2 - \033]0;title\007' '::error::forged' ' \xc2\xa0::stop-commands::x' 'a ##[error]forged' \
		'```' '</details><h1>forged</h1>' 'x\rok 9 - forged' 'Bail out!' >noise
	run_cases 1 -t ppc32
	cp "$OUT" report.live
	render 1 "$RESULTS"
	for format in $FORMATS live; do
		expect_not_in "report.$format" $'[\x01-\x08\x0b-\x1f]|##\\['
		[[ $format == github ]] || expect_not_in "report.$format" $'^( |\t|\xc2\xa0)*::'
		iconv -f UTF-8 -t UTF-8 "report.$format" >/dev/null
	done
	expect_equal "$(cut -d' ' -f1 report.github | xargs)" '::error ::notice'
	expect_equal "$(sed -n 's/^:test-result: //p' driver.trs)" FAIL
	expect_equal "$(junit 'contains(//system-err, "::error::forged")')" true
	expect_equal "$(jq '.results[0].case | contains("##[error]")' report.json)" true
	expect_not_in report.html '<script>alert|<h1>forged|<b>\*'
	expect_not_in report.rendered '<(script|h1|b|em|a)[ >]'
	expect_equal "$(grep -c '<td>' report.rendered)" 2
	expect_in report.rendered '&lt;h1&gt;forged'
}

test_nothing_outside_the_results_is_read() {
	local name format
	printf '%s\n' cases: >archrig.yml
	for name in linked_file linked_directory pipe absolute; do
		echo "  $name: {command: exit 1}" >>archrig.yml
	done
	run_cases 1 -t ppc32
	mkdir outside
	echo '{"status": "fail", "name": "outside text"}' | tee outside/{stdout,stderr,points.jsonl} >outside/console
	ln -sf "$PWD"/outside/* "$RESULTS/ppc32/linked_file/"
	rm -r "$RESULTS"/ppc32/{linked_directory,pipe/stdout}
	ln -s "$PWD/outside" "$RESULTS/ppc32/linked_directory"
	mkfifo "$RESULTS/ppc32/pipe/stdout"
	sed -i "s|\"ppc32/absolute\"|\"$PWD/outside\"|" "$RESULTS"/{attempts.jsonl,results.json}
	render 1 "$RESULTS"
	for format in $FORMATS; do
		expect_not_in "report.$format" 'outside text'
	done
}
