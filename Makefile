# Short cuts around CMake. Each target first installs the Debian packages that it lacks.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Suites often wait, so there are more of them at once than processors.
TEST_JOBS ?= $(shell expr $(JOBS) + 4)
CTEST = ctest --test-dir $(BUILD) --parallel $(TEST_JOBS) --output-on-failure --no-tests=error $(CTEST_OPTIONS)

define build
	@tools/install_packages.sh $(1)
	cmake -S . -B $(BUILD) --log-level=WARNING $(OPTIONS)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

.PHONY: all demo test test-heavy test-all bench package clean
MAKEFLAGS += --no-print-directory

all:
	$(call build,build)

demo:
	$(call build,build demo)
	@examples/heat/demo.sh $(BUILD)

test:
	$(call build,build demo test)
	$(CTEST) --label-exclude heavy

test-heavy:
	$(call build,build demo test heavy)
	$(CTEST) --label-regex heavy

test-all: test test-heavy

# `make bench BENCH=unwind` runs one of them.
BENCH ?= $(patsubst bench/%/run.py,%,$(wildcard bench/*/run.py))
bench:
	$(call build,build demo test heavy bench)
	@for name in $(BENCH); do PYTHONPATH=bench python3 -B bench/$$name/run.py $(BUILD) || exit; done

package:
	$(call build,build package)
	cd $(BUILD) && cpack

clean:
	rm -rf $(BUILD)
