# Writes page/<name>.inc: the bytes of the files, joined, as the initialiser of a C string.
function(heddle_embed name)
  set(bytes "")
  foreach(file IN LISTS ARGN)
    set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page/${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," listed "${hex}")
    string(APPEND bytes "${listed}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/page/${name}.inc CONTENT "${bytes}0\n")
endfunction()

heddle_embed(body body.html)
heddle_embed(style style.css)
heddle_embed(script
  basics.js profile.js choice.js words.js verdict.js stuck.js flame.js trees.js source.js time.js
  mpi.js matrix.js gpu.js main.js)
