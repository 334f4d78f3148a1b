# shellcheck shell=bash
# Drives headless Chromium through WebDriver.

# webdriver PATH JSON: prints the answer's value.
webdriver() {
	curl -sS --noproxy '*' --fail-with-body -H 'Content-Type: application/json' -d "$2" "$BROWSER$1" | jq -r .value
}

browser_start() {
	local flags='--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking'
	flags+=' --disable-component-update --disable-sync --window-size=1440,900'
	((EUID != 0)) || flags+=' --no-sandbox'
	chromedriver --port=0 >"$TMPDIR/driver.log" 2>&1 &
	DRIVER=$!
	disown # killed as a job of the test, it would leave the browser running
	until grep -q 'successfully on port' "$TMPDIR/driver.log"; do
		kill -0 "$DRIVER"
		sleep 0.05
	done
	BROWSER=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' "$TMPDIR/driver.log")/session
	BROWSER+=/$(webdriver '' "$(jq -n --arg flags "$flags" '{capabilities: {alwaysMatch: {
		"goog:loggingPrefs": {browser: "ALL"}, "goog:chromeOptions": {args: ($flags | split(" "))}}}}')" |
		jq -r .sessionId)
}

browser_stop() {
	[[ ${DRIVER-} ]] || return 0
	curl -s --noproxy '*' -X DELETE "$BROWSER" >/dev/null
	kill "$DRIVER"
	DRIVER=''
}

browser_open() {
	webdriver /url '{"url": "about:blank"}' >/dev/null
	webdriver /url "$(jq -n --arg url "file://$PWD/$1" '{url: $url}')" >/dev/null
}

browser_eval() {
	webdriver /execute/sync "$(jq -n --arg code "return $1" '{script: $code, args: []}')"
}

# browser_devtools COMMAND JSON
browser_devtools() {
	webdriver /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}" >/dev/null
}

# browser_keys KEY...: each a name, or text to type.
browser_keys() {
	webdriver /actions "$(jq -n '{Tab: "\ue004", Enter: "\ue007", Escape: "\ue00c", Left: "\ue012",
		Up: "\ue013", Right: "\ue014", Down: "\ue015"} as $named
		| {actions: [{type: "key", id: "keys", actions: [$ARGS.positional[] | ($named[.] // .) / "" | .[]
			| {type: "keyDown", value: .}, {type: "keyUp", value: .}]}]}' --args "$@")" >/dev/null
}

# multiply_results RESULTS COUNT: rewrites a finished run as one of COUNT results, by copying its
# cases under new names.
multiply_results() {
	jq --argjson count "$2" '.results |= [limit($count; range($count) as $copy | .[] | .case += "_\($copy)")]' \
		"$1/results.json" >"$1/multiplied"
	mv "$1/multiplied" "$1/results.json"
	rm "$1/plan.json" "$1/attempts.jsonl"
}
