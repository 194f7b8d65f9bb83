# Short cuts around CMake. Each target first installs the Debian packages that it lacks.
BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Suites often wait, so there are more of them at once than processors.
TEST_JOBS ?= $(shell expr $(JOBS) + 4)
TIMED_TRIES ?= 1
CTEST = ctest --test-dir $(BUILD) --output-on-failure --no-tests=error $(CTEST_OPTIONS)

define build
	@tools/install_packages.sh $(1)
	cmake -S . -B $(BUILD) --log-level=WARNING $(OPTIONS)
	cmake --build $(BUILD) --parallel $(JOBS)
endef

# Only the suites that measure time, which run alone, can have a second try.
define run_suites
	$(CTEST) $(1) --exclude-regex '_timed$$' --parallel $(TEST_JOBS)
	$(CTEST) $(1) --tests-regex '_timed$$' --repeat until-pass:$(TIMED_TRIES)
endef

.PHONY: all demo test test-heavy test-all bench package deb tarball clean
MAKEFLAGS += --no-print-directory

all:
	$(call build,build)

demo:
	$(call build,build demo)
	@examples/heat/demo.sh $(BUILD)

test:
	$(call build,build demo test)
	$(call run_suites,--label-exclude heavy)

test-heavy:
	$(call build,build demo test heavy)
	$(call run_suites,--label-regex heavy)

test-all: test test-heavy

# `make bench BENCH=unwind` runs one of them.
BENCH ?= $(patsubst bench/%/run.py,%,$(wildcard bench/*/run.py))
bench:
	$(call build,build demo test heavy bench)
	@for name in $(BENCH); do PYTHONPATH=bench python3 -B bench/$$name/run.py $(BUILD) || exit; done

# The tarball needs neither Debian nor root, so a host that cannot make the .deb still gets it.
package:
	@if command -v dpkg-query >/dev/null && tools/install_packages.sh build package; \
	then $(MAKE) deb; else echo "No .deb is made."; fi
	@$(MAKE) tarball

deb:
	$(call build,build package)
	cd $(BUILD) && cpack

tarball:
	JOBS=$(JOBS) packaging/tarball/make.sh $(BUILD) $(OPTIONS)

clean:
	rm -rf $(BUILD)
