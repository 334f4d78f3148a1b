# shellcheck shell=bash
# The HTML report, in Chromium.

# shellcheck source=lib/browser.sh
source "$ROOT/harness/tests/e2e/lib/browser.sh"

clean_up() {
	browser_stop
}

expect_page() {
	expect_equal "$(browser_eval "$1")" "$2"
}

# visible SELECTOR: an expression for the texts of those elements that are shown.
visible() {
	echo "[...document.querySelectorAll('$1')].filter(e => e.checkVisibility()).map(e => e.textContent)"
}

expect_open() {
	expect_page "$(visible h2).join().replace(/^\\S+\\s/, '')" "$1"
}

open_report() {
	expect_status 1 archrig-checked report --format html "$RESULTS"
	cp "$OUT" report.html
	browser_open report.html
	await grid_has_focus
}

grid_has_focus() {
	[[ $(browser_eval 'document.activeElement.tagName') == A ]]
}

test_in_chromium() {
	cp "$ROOT"/harness/tests/e2e/reports/{lock_order,low_byte}.c .
	printf '%s\n' cases: '  lock_order: {source: lock_order.c}' '  low_byte: {source: low_byte.c, timeout: 1}' \
		"  '<img src=x>': {command: \"echo 1..1; echo 'ok 1 - <img src=y>'\"}" >archrig.yml
	run_cases 1 -t ppc32,ppc64
	browser_start
	open_report

	expect_open 'hang lock_order on ppc32'
	expect_page "$(visible '.cycle .name').filter(t => !/thread/.test(t)).sort().join()" left,right
	expect_page "$(visible '.stack code')[0]" 'pthread_mutex_lock(second);'
	browser_keys Right Down
	expect_open 'hang low_byte on ppc64'
	expect_page "$(visible '.flame text').includes('await_flag')" true
	expect_page "/while/.test($(visible .hot)[0])" true
	browser_keys Enter
	expect_page document.activeElement.id details
	browser_keys Escape Down
	expect_open 'pass <img src=x> on ppc64'
	expect_page "$(visible 'section li')[0].endsWith('<img src=y>') && document.images.length" 0
	browser_keys n
	expect_open 'hang lock_order on ppc32'
	browser_keys p
	expect_open 'hang low_byte on ppc64'
	browser_keys / AWAIT_f Enter
	expect_page "$(visible 'tbody th').join()" low_byte

	local scheme
	for scheme in 'dark:18, 22, 28' 'light:255, 255, 255'; do
		browser_devtools Emulation.setEmulatedMedia \
			"{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"${scheme%:*}\"}]}"
		expect_page 'getComputedStyle(document.body).backgroundColor' "rgb(${scheme#*:})"
	done

	browser_open 'report.html#r1-0'
	expect_open 'hang low_byte on ppc32'
	browser_devtools Emulation.setScriptExecutionDisabled '{"value": true}'
	browser_open 'report.html#r1-1'
	expect_page "$(visible 'tbody th').length + ' ' + $(visible input).length" '3 0'
	expect_open 'hang low_byte on ppc64'
	browser_devtools Emulation.setScriptExecutionDisabled '{"value": false}'

	multiply_results "$RESULTS" 10000
	open_report
	expect_page "document.querySelectorAll('#grid a').length + ' ' + $(visible 'tbody th').length" '10000 250'
	browser_keys / Tab pass
	expect_page "$(visible '#count')[0]" '1666 of 5000 cases'
	browser_eval "document.getElementById('more').click()" >/dev/null
	expect_open 'pass <img src=x>_250 on ppc32'
	expect_page document.images.length 0
	expect_equal "$(webdriver /se/log '{"type": "browser"}')" '[]'
}
