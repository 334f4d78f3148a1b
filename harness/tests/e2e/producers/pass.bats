#!/usr/bin/env bats
# A bats file that passes, with one skipped test.

@test "passes" {
    [ "$((2 + 2))" -eq 4 ]
}

@test "skips" {
    skip "no such device"
}
