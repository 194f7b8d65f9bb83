set_property(SOURCE counters/linux/pfm/pfm_names.c APPEND PROPERTY INCLUDE_DIRECTORIES ${HEDDLE_PFM_INCLUDE})
