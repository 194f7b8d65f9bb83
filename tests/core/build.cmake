# The test charges metrics with the preloaded library's own code.
set(inject ${PROJECT_SOURCE_DIR}/src/inject)
if(TARGET test_core_metrics)
  target_sources(test_core_metrics PRIVATE
    ${inject}/runtime/process.c ${inject}/runtime/thread.c ${inject}/sample/service_metrics.c)
endif()
