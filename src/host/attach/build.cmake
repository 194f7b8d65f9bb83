# PMIx is large and starts threads, so it lives in a program of its own, built where PMIx is found.
set_source_files_properties(attach/find/pmix/main.c PROPERTIES HEADER_FILE_ONLY ON)
add_subdirectory(attach/find/pmix)
