# The decoder is for the processor that heddle is built for. Debian's Zydis has no file for pkg-config.
string(COMPARE EQUAL ${HEDDLE_SYSTEM} linux on_linux)
set(has_decoder FALSE)
if(HEDDLE_PROCESSOR STREQUAL x86_64)
  set(no_decoder "Zydis 4 is missing (libzydis-dev)")
  find_path(HEDDLE_DECODER_INCLUDE Zydis/Disassembler.h)
  find_library(HEDDLE_DECODER_LIBRARY Zydis)
else()
  set(no_decoder "Capstone 5 is missing (libcapstone-dev)")
  # Only from release 5 on is there such a header, and support for SVE.
  find_path(HEDDLE_DECODER_INCLUDE capstone/riscv.h)
  find_library(HEDDLE_DECODER_LIBRARY capstone)
endif()
if(HEDDLE_DECODER_INCLUDE AND HEDDLE_DECODER_LIBRARY)
  set(has_decoder TRUE)
endif()
heddle_feature(LOOPS "Decoding hot loops"
  NEEDS HEDDLE_WITH_HOST "it needs the heddle program"
  NEEDS on_linux "it needs Linux"
  NEEDS has_decoder "${no_decoder}"
  PATHS src/host/loops/decode src/host/loops/merge tests/loops bench/loops)
if(HEDDLE_WITH_LOOPS)
  add_library(heddle_decoder INTERFACE)
  target_include_directories(heddle_decoder SYSTEM INTERFACE ${HEDDLE_DECODER_INCLUDE})
  target_link_libraries(heddle_decoder INTERFACE ${HEDDLE_DECODER_LIBRARY})
endif()

# libpfm4 is large, so it is loaded only for a name that heddle does not know.
find_path(HEDDLE_PFM_INCLUDE perfmon/pfmlib_perf_event.h)
heddle_feature(PFM "libpfm4's names of counters"
  NEEDS HEDDLE_WITH_HOST "it needs the heddle program"
  NEEDS on_linux "it needs Linux"
  NEEDS HEDDLE_PFM_INCLUDE "libpfm4 is missing (libpfm4-dev)"
  PATHS src/host/counters/linux/pfm)
