# Short names for CMake's commands. Pass CMake options in OPTIONS, as in `make test OPTIONS=-DIMPEL_WERROR=ON`.
BUILD ?= build
JOBS ?= $(shell nproc)
CTEST = cd $(BUILD) && ctest --output-on-failure -j $(JOBS)
MAKEFLAGS += --no-print-directory

define build
	@cmake -S . -B $(BUILD) $(OPTIONS) $(2)
	@cmake --build $(BUILD) -j $(JOBS) --target $(1)
endef

.PHONY: all demo examples test test-gpu test-sanitizer bench clean

all:
	$(call build,impel_installed)

demo:
	$(call build,demo impel_installed)
	$(BUILD)/examples/demo

examples:
	$(call build,example_programs)

test:
	$(call build,all)
	$(CTEST) -LE '^long$$'

# Without a GPU, these two fail at the first line rather than skip every test.
test-gpu:
	$(call build,all)
	$(BUILD)/impel-info | grep 'Best place: device'
	$(CTEST) -L '^gpu$$'

test-sanitizer:
	$(call build,all)
	$(BUILD)/impel-info | grep 'Best place: device'
	tests/support/sanitize_gpu.sh $(BUILD) $(JOBS)

bench:
	$(call build,impel-bench,-DIMPEL_BUILD_BENCH=ON)
	bench/run.sh $(BUILD) $(FILTER)

clean:
	rm -rf $(BUILD)
