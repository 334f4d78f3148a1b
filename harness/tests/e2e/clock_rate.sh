# shellcheck shell=bash
# The rate of an x86 guest's clocks, which its kernel cannot measure well on a busy host.

test_x86_kernels_are_told_the_rate() {
	[[ $(uname -m) == x86_64 ]] || skip 'only an x86 host lends guests its counter'
	local told measured
	# The kernel's own figure, refined over a second against the HPET, appears only if within 1%.
	cat >archrig.yml <<-'END'
		cases:
		  rate:
		    user: root
		    command: cat /proc/cmdline; until dmesg | grep 'Refined TSC'; do sleep 0.2; done
	END
	run_cases 0 -t i386 --timeout 120
	told=$(grep -oP 'tsc_early_khz=\K\d+' "$RESULTS/i386/rate/stdout")
	measured=$(grep -oP 'calibration: \K[\d.]+' "$RESULTS/i386/rate/stdout" | tr -d .)
	((told - measured < told / 100 && measured - told < told / 100)) || fail "$told kHz, not $measured"
}
