#!/usr/bin/env bats
# A bats file whose first test fails.

@test "fails" {
    echo "wanted 5"
    [ "$((2 + 2))" -eq 5 ]
}

@test "passes" {
    true
}
