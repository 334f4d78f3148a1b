# `make` builds build/archrig. `make run` and `make test` also install the packages that they need.

VERSION := 0.1.0
BUILD := build

# From the lowest up. A folder includes only from those before it, which `make lint` checks.
LAYERS := wire base target image tap diagnose guest farm job suite results report run exec profile replay cli
PACKAGES := glib-2.0 json-c yaml-0.1 libdw libelf

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wcast-qual -Wvla -Wundef
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -DARCHRIG_VERSION='"$(VERSION)"' -Iharness \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -liberty
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -Werror

SOURCES := $(foreach layer,$(LAYERS),$(wildcard harness/$(layer)/*.c))
OBJECTS := $(SOURCES:harness/%.c=$(BUILD)/objects/%.o)
CHECKED_OBJECTS := $(SOURCES:harness/%.c=$(BUILD)/checked/%.o)
UNIT_TESTS := $(patsubst harness/tests/unit/%.c,$(BUILD)/tests/%,$(wildcard harness/tests/unit/test_*.c))
FUZZED := $(patsubst harness/%.c,$(BUILD)/checked/%.o,$(filter-out %/libfuzzer.c,$(wildcard harness/tests/fuzz/*.c)))

# The libvirt backend is loaded on demand, and built only where libvirt's headers are.
MODULE := $(if $(shell pkg-config --exists libvirt-qemu 2>/dev/null && echo yes),$(BUILD)/archrig-libvirt.so)
MODULE_SOURCES := $(wildcard harness/farm/libvirt/*.c) \
	$(addprefix harness/,base/error.c base/files.c base/hash.c base/json.c guest/machine.c guest/tsc.c)

MAKEFLAGS += --no-print-directory
PARALLEL = $(MAKE) -s -j$$(nproc)

.PHONY: all run gate test test-programs lint format fuzz soak bench real-suites clean print-%
.SECONDARY:

all: $(BUILD)/archrig $(MODULE)

run:
	@ci/setup.sh run
	@$(BUILD)/archrig run cases

# The project's own gate. `archrig report --save-baseline results/baseline` then accepts a change.
gate:
	@ci/setup.sh run
	@$(BUILD)/archrig run cases --baseline results/baseline

test:
	@ci/setup.sh test
	@$(PARALLEL) test-programs
	@ci/test.sh $(TESTS)

lint:
	@ci/lint.sh

format:
	@ci/lint.sh --fix

fuzz:
	@ci/setup.sh fuzz
	@ci/fuzz.sh $(PARSERS)

soak:
	@ci/setup.sh test
	@ci/soak.sh $(SOAK)

bench:
	@ci/setup.sh bench
	@ci/bench.sh $(BENCHMARKS)

real-suites:
	@ci/setup.sh real-suites
	@ci/real-suites.sh $(SUITES)

clean:
	rm -rf $(BUILD)

# For the scripts in ci/.
print-%:
	@echo $($*)

$(BUILD)/archrig: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/objects/%.o: harness/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/archrig-libvirt.so: $(MODULE_SOURCES:harness/%.c=$(BUILD)/module/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--no-undefined,--gc-sections -o $@ $^ \
		$(shell pkg-config --libs libvirt-qemu libvirt glib-2.0 json-c)

$(BUILD)/module/%.o: harness/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden \
		-ffunction-sections -MMD -MP -c -o $@ $<

# The tests use a second build, with sanitizers and with warnings as errors.
test-programs: $(BUILD)/archrig $(MODULE) $(BUILD)/archrig-checked $(UNIT_TESTS)

$(BUILD)/checked/%.o: harness/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) -MMD -MP -c -o $@ $<

$(BUILD)/checked/libarchrig.a: $(filter-out %/cli/main.o,$(CHECKED_OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

# The sanitizer wraps the XDR functions that libvirt uses, and looks for them only at start-up.
$(BUILD)/archrig-checked: $(CHECKED_OBJECTS)
	$(CC) $(SANITIZERS) -o $@ $^ $(LIBRARIES) $(if $(MODULE),-Xlinker --no-as-needed -l:libtirpc.so.3)

$(BUILD)/tests/test_fuzz: $(BUILD)/checked/tests/unit/test_fuzz.o $(FUZZED) $(BUILD)/checked/libarchrig.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) -o $@ $^ $(LIBRARIES)

# ci/fuzz.sh makes this with clang, in a BUILD of its own.
$(BUILD)/fuzzer: $(BUILD)/checked/tests/fuzz/libfuzzer.o $(FUZZED) $(BUILD)/checked/libarchrig.a
	$(CC) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(BUILD)/tests/%: $(BUILD)/checked/tests/unit/%.o $(BUILD)/checked/libarchrig.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) -o $@ $^ $(LIBRARIES)

$(BUILD)/objects/report/html.o $(BUILD)/checked/report/html.o: harness/report/page.css harness/report/page.js

$(BUILD)/still-clock.so: harness/guest/preload/still_clock.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -O2 -fPIC -shared -nostdlib -s -o $@ $<

$(BUILD)/objects/guest/still_clock.o $(BUILD)/checked/guest/still_clock.o: $(BUILD)/still-clock.so
$(BUILD)/%/guest/still_clock.o: private LANGUAGE += -Wa,-I$(BUILD)

include packaging/install.mk

-include $(wildcard $(BUILD)/objects/*/*.d $(BUILD)/checked/*/*.d $(BUILD)/checked/tests/*/*.d)
-include $(MODULE_SOURCES:harness/%.c=$(BUILD)/module/%.d)
