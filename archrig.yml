# `archrig run` here runs the case library, and not the harness's own sources.
build: none
suites: cases
