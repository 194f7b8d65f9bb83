# Older glibc makes macros of the string functions that this file defines.
set_property(SOURCE runtime/bytes.c APPEND PROPERTY COMPILE_DEFINITIONS __NO_STRING_INLINES)
