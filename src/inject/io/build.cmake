# The versions of glibc that the wrappers' names have; see functions.h.
set(early_x86_64 2.2.5 2.3 2.4 2.6 2.7 2.9 2.10 2.11 2.14 2.15)
set(early_aarch64 2.17)
set(libc_versions ${early_${HEDDLE_PROCESSOR}} 2.26 2.27 2.28 2.33 2.34)
list(TRANSFORM libc_versions PREPEND GLIBC_)
set_target_properties(heddle_preload PROPERTIES HEDDLE_VERSIONS "${libc_versions}")
