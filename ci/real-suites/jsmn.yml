# Its rules also run each program, which the host cannot, hence -i.
build: make -i test
programs: test/test_*
