# shellcheck shell=bash
# Seeded trials. Each kills or freezes one of its own processes during one command.

TRIAL_CASES=(passes fails_status spins fails_point blocks)
TRIAL_VERDICTS='{"passes": "pass", "fails_status": "fail", "fails_point": "fail",
	"spins": "hang spin", "blocks": "hang blocked"}'

# draw NAME BOUND: a number below the bound, which only the name and $SEED decide.
draw() {
	echo $((16#$(md5sum <<<"$SEED $1" | head -c 8) % $2))
}

sleep_ms() {
	sleep "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"
}

# within SECONDS COMMAND...: unlike await, cheap enough for many trials at once.
within() {
	local deadline=$((SECONDS + $1))
	until "${@:2}"; do
		((SECONDS < deadline)) || fail "not within $1 s: ${*:2}"
		sleep 0.25
	done
}

has_ended() {
	! kill -0 "$ARCHRIG" 2>/dev/null
}

no_process_is_left() {
	[[ -z $(guest_processes) ]]
}

# strike VICTIM KILL|TERM|pause|freeze: as soon as there is such a process. A pause ends within
# 9 s, and nothing here ends a freeze, except of archrig itself.
strike() {
	local pid=$ARCHRIG signal=$2
	[[ $1 == archrig ]] || pid=''
	until [[ $pid ]]; do
		pid=$(process_named "$1" | tail -n 1)
		! has_ended || break
	done
	[[ $2 == KILL || $2 == TERM ]] || signal=STOP
	has_ended || echo struck >struck
	kill -"$signal" "$pid" 2>/dev/null || return 0
	case $1-$2 in
	*-pause) sleep_ms "$(draw pause 9000)" ;;
	archrig-freeze) sleep 25 ;;
	*) return 0 ;;
	esac
	kill -CONT "$pid" 2>/dev/null || true
}

# expect_verdicts FILE: each result is right, and each attempt before it right or an error.
expect_verdicts() {
	expect_equal "$(jq -c --argjson right "$TRIAL_VERDICTS" '
		def said: [.verdict, .diagnosis.kind // empty] | join(" ");
		.results[] | $right[.case] as $wanted
		| (select(said != $wanted), (.other_attempts[]? | select(said != "error" or .reason == "")))
		| [.case, said, .reason, .diagnosis.summary]' "$1")" ''
}

# One fault costs a run no more than a retry. If archrig itself is ended, all that it had announced
# is kept, and the rest does not pass for finished.
check_run() {
	local status=$1 name
	if [[ ! -e ended ]]; then
		expect_equal "$status" 1
		expect_verdicts results/results.json
		expect_equal "$(jq '.results | length' results/results.json)" "${#TRIAL_CASES[@]}"
	elif [[ -e results/plan.json ]]; then
		((status != 0))
		! archrig report --format json results >report.json || fail "the report is of a success"
		expect_verdicts report.json
		for name in "${TRIAL_CASES[@]}"; do
			! grep -qE "^(pass|fail|hang) .*\b$name\b" out || expect_equal "$(jq --arg name "$name" \
				'any(.results[]; .case == $name)' report.json)" true
		done
		jq -e --argjson count "${#TRIAL_CASES[@]}" \
			'(.results | length) == $count or (.complete | not)' report.json >/dev/null
	else
		((status > 128))
	fi
}

# expect_stopped STATUS TROUBLE_STATUS: by our signal, or with word of the fault that we caused.
expect_stopped() {
	if [[ -e ended ]]; then
		(($1 == 128 + $(kill -l "$(<ended)"))) || fail "exit status $1"
	else
		expect_equal "$1" "$2"
		cat out err >said
		expect_not_in said 'Found nothing|match'
		expect_in said '^(archrig:| ) .*(QEMU (ended|stopped answering)|agent never spoke|keeper .* did not start)'
	fi
}

# check_exec STATUS CASE
check_exec() {
	local right=0 last=1..2
	case $2 in
	fails_status) right=1 ;;
	spins | blocks) right=124 last='ok 1 - begun' ;;
	esac
	if (($1 == right)); then
		expect_equal "$(head -n 1 out) $(tail -n 1 out) $(grep -c begun out)" "ok 1 - begun $last 1"
		expect_not_in err 'answered nothing'
	else
		expect_stopped "$1" 125
	fi
}

check_replay() {
	if (($1 == 1)); then
		expect_verdicts results/results.json
		expect_in out '^The outcome matched the record, with the same output and stacks'
	else
		expect_stopped "$1" 3
	fi
}

# check_hunt STATUS CASE: a bundle is whole or absent.
check_hunt() {
	local right=1
	[[ $2 != passes ]] || right=0
	if (($1 == right)); then
		expect_verdicts results/results.json
		((right == 0)) || [[ -e found.tar.gz ]]
	else
		expect_stopped "$1" 3
	fi
	if [[ -e found.tar.gz ]]; then
		expect_status 1 archrig replay --results replayed found.tar.gz
		expect_in "$OUT" '^The outcome matched the record'
	fi
}

# trial SEED: 48 seeds in a row try each victim, blow and command.
trial() {
	local victims=(qemu archrig-keeper archrig) blows=(KILL pause freeze TERM) commands=(run exec hunt replay) targets
	read -ra targets <<<"${TEST_TARGETS:-ppc32}"
	SEED=$1
	local victim=${victims[SEED % 3]} blow=${blows[SEED / 3 % 4]} command=${commands[SEED / 12 % 4]}
	local target=${targets[$(draw target ${#targets[@]})]} name=${TRIAL_CASES[$(draw case ${#TRIAL_CASES[@]})]}
	local program=$SCRATCH/work/$target/verdicts status=0 limit=3 sign=out
	local hunt=(hunt -j1 -t "$target" --tries 3 --bundle found.tar.gz "${program%/*}")
	[[ $command-$name != replay-passes ]] || name=fails_point # only a failure has a bundle
	mkdir -m 700 "$SEED" "$SEED"/{runtime,tmp,work}
	export XDG_RUNTIME_DIR=$PWD/$SEED/runtime TMPDIR=$PWD/$SEED/tmp ARCHRIG_LINGER=2
	SCRATCH=$PWD/$SEED
	cd "$SEED/work" || return
	trap 'kill -KILL "${ARCHRIG-}" 2>/dev/null || true; archrig guests stop' EXIT
	echo "$blow $victim during $command of $name on $target"

	local arguments=(exec "$program" passes)
	[[ $command == exec ]] || arguments=(run -j1 --results warming "${program%/*}" passes)
	(($(draw warm 2))) || archrig "${arguments[@]}" >/dev/null
	case $command in
	run)
		sign=results/$target/$name/stdout
		archrig run -j1 --results results "${program%/*}" >out 2>err &
		;;
	exec)
		[[ $name != spins ]] || limit=1.5
		archrig exec --timeout "$limit" "$program" "$name" >out 2>err &
		;;
	hunt)
		sign=results/plan.json
		archrig "${hunt[@]}" --results results "$name" >out 2>err &
		;;
	replay)
		sign=results/plan.json
		expect_status 1 archrig "${hunt[@]}" --results hunted "$name"
		archrig replay --results results found.tar.gz >out 2>err &
		;;
	esac
	ARCHRIG=$!

	# A third strike at the start or during the boot, and the rest once the case is running.
	if (($(draw early 3) == 0)); then
		sleep_ms $(($(draw delay 25) ** 2))
	else
		until [[ -s $sign ]] || has_ended; do sleep 0.02; done
		sleep_ms $(($(draw delay 20) ** 2))
		[[ $sign != */plan.json ]] || sleep_ms "$(draw boot 3000)" # that is written before the boot
	fi
	[[ $victim != archrig || $blow == pause || $blow == freeze ]] || echo "$blow" >ended
	strike "$victim" "$blow"
	within 600 has_ended
	wait "$ARCHRIG" || status=$?
	ARCHRIG=''
	cat out err
	"check_$command" "$status" "$name"

	# The next job is unharmed, and then every guest goes by itself.
	rm -rf warming
	archrig "${arguments[@]}" >/dev/null
	within 300 no_process_is_left
	archrig guests # which clears the socket of a keeper that was killed
	nothing_is_left
	echo "$command $status" >passed
}

# write_trial_suite TARGET: in a directory of that name.
write_trial_suite() {
	local name
	mkdir "$1"
	cross_cc "$1" -o "$1/verdicts" "$ROOT/harness/tests/e2e/soak/verdicts.c"
	for name in "${TRIAL_CASES[@]}"; do
		echo "  $name: {args: $name, timeout: $([[ $name == spins ]] && echo 1.5 || echo 3)}"
	done | cat <(printf 'defaults: {program: verdicts}\ncases:\n') - >"$1/archrig.yml"
}

# run_trials FUNCTION SEED...: several at once, since much of a trial is waiting.
run_trials() {
	local function=$1 target seed failures=0
	shift
	for target in ${TEST_TARGETS:-ppc32}; do
		write_trial_suite "$target"
	done
	for seed; do
		while (($(jobs -pr | wc -l) >= 4 * $(nproc))); do
			wait -n || true
		done
		"$function" "$seed" >"$seed.log" 2>&1 &
	done
	wait
	for seed; do
		[[ ! -e $seed/work/passed ]] || continue
		echo "seed $seed failed: $(tail -n 40 "$seed.log")"
		failures=$((failures + 1))
	done
	echo "$# trials, $(find . -name struck | wc -l) of which struck before archrig had ended; $failures failed"
	find . -name passed -exec cat {} + | sort | uniq -c | awk '{ print "  " $1, "of", $2, "ended with", $3 }'
	((failures == 0))
}

test_trials() {
	# shellcheck disable=SC2086 # a list of numbers
	run_trials trial ${SOAK_SEEDS:-$(seq 200)}
}
