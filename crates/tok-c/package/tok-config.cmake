# Defines tok::shared and tok::static.
if(TARGET tok::shared)
  return()
endif()
get_filename_component(_tok "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(tok::shared SHARED IMPORTED)
set_target_properties(tok::shared PROPERTIES
  IMPORTED_LOCATION "${_tok}/lib/${CMAKE_SHARED_LIBRARY_PREFIX}tok_c${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_IMPLIB "${_tok}/lib/tok_c.dll.lib"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${_tok}/include")

add_library(tok::static STATIC IMPORTED)
string(REPLACE " " ";" _tok_system "@SYSTEM_LIBRARIES@")
# Among libraries CMake reads MSVC's /defaultlib:msvcrt as a path, and the two words of -framework X as two libraries.
string(REPLACE "-framework;" "-framework " _tok_system "${_tok_system}")
set(_tok_options ${_tok_system})
list(FILTER _tok_options INCLUDE REGEX "^/")
list(FILTER _tok_system EXCLUDE REGEX "^/")
set_target_properties(tok::static PROPERTIES
  IMPORTED_LOCATION "${_tok}/lib/${CMAKE_STATIC_LIBRARY_PREFIX}tok_c${CMAKE_STATIC_LIBRARY_SUFFIX}"
  INTERFACE_LINK_LIBRARIES "${_tok_system}"
  INTERFACE_LINK_OPTIONS "${_tok_options}"
  INTERFACE_INCLUDE_DIRECTORIES "${_tok}/include")
