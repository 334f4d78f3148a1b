# shellcheck shell=bash
# The time and size of each report at 10,000 results, a quarter of them hangs, and the page's speed.

bench_reports() (
	root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
	# shellcheck source=../../harness/tests/e2e/lib/browser.sh
	source "$root/harness/tests/e2e/lib/browser.sh"
	TMPDIR=$(mktemp -d)
	trap 'browser_stop; rm -rf "$TMPDIR"' EXIT
	cd "$TMPDIR" || exit
	"$root/build/archrig" run -t ppc32,x86_64 --timeout 1 --results results "$root/cases/tls/tls_isolation.c" \
		"$root"/harness/tests/e2e/reports/low_byte.c >/dev/null 2>&1 || true
	multiply_results results 10000
	for format in text tap json junit markdown github html; do
		TIMEFORMAT=%2R
		seconds=$({ time "$root/build/archrig" report --format "$format" results >"report.$format" || true; } 2>&1)
		printf '%-9s %s s  %s\n' "$format" "$seconds" "$(du -h --apparent-size "report.$format" | cut -f1)"
	done
	browser_start
	browser_open report.html
	browser_eval '"page ready in " + Math.round(performance.getEntriesByType("navigation")[0].domComplete) + " ms"'
	browser_eval '(() => {
		const start = performance.now(), find = document.getElementById("find");
		find.value = "tls";
		find.dispatchEvent(new Event("input"));
		document.body.offsetHeight;
		return "filtered in " + Math.round(performance.now() - start) + " ms";
	})()'
)
