# shellcheck shell=bash
# Renders results in every format, and reads them with the tools that users have.

FORMATS='text tap json junit html markdown github'

# render STATUS ARGUMENT...: writes report.FORMAT for each format, and checks that the TAP and JUnit
# reports agree with the exit status.
render() {
	local wanted=$1 format
	shift
	for format in $FORMATS; do
		expect_status "$wanted" archrig-checked report --format "$format" "$@"
		cp "$OUT" "report.$format"
	done
	expect_status $((wanted != 0)) prove --exec cat report.tap
	expect_not_in "$OUT" 'Parse errors|Bailout'
	"$(automake --print-libdir)"/tap-driver.sh --test-name report --log-file driver.log \
		--trs-file driver.trs -- cat report.tap >driver.out
	expect_in driver.trs "global-test-result: $( ((wanted == 0)) && echo PASS || echo FAIL)"
	expect_not_in driver.trs 'ERROR|XPASS'
	expect_equal "$(junit 'count(//failure | //error) > 0')" "$( ((wanted == 0)) && echo false || echo true)"
	expect_equal "$(junit '/*/@tests = count(//testcase) and /*/@failures = count(//failure) and
		/*/@errors = count(//error) and sum(//@skipped) = count(//skipped)')" true
	cmark-gfm --unsafe -e table -e autolink -e strikethrough report.markdown >report.rendered
}

junit() {
	xmllint --xpath "$1" report.junit
}

expect_in_every_format() {
	local format
	for format in $FORMATS; do
		expect_in "report.$format" "$1"
	done
}
