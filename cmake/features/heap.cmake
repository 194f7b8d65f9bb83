string(COMPARE EQUAL ${HEDDLE_SYSTEM} linux on_linux)
heddle_feature(HEAP "The checks mem and meminit"
  NEEDS on_linux "they need Linux"
  PATHS src/inject/check/heap src/host/run/hooks_heap.c tests/heap)
