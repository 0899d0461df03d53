# Joins headers of kernels/ into one C++ string literal, for compiling at run time. Each must come
# after those that it includes.
function(slant_embed_headers output)
  set(joined "")
  foreach(header IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/kernels/${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(REGEX REPLACE "(#pragma once|#include \"[^\"]+\")\n+" "" text "${text}")
    string(APPEND joined "\n// ---- ${header} ----\n\n${text}")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "R\"embedded(@joined@)embedded\"\n" @ONLY)
endfunction()
