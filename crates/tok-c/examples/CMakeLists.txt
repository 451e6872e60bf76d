cmake_minimum_required(VERSION 3.16)
project(ids CXX)
find_package(tok REQUIRED)

foreach(kind shared static)
  add_executable(ids_${kind} ids.cpp)
  target_compile_features(ids_${kind} PRIVATE cxx_std_17)
  target_link_libraries(ids_${kind} tok::${kind})
endforeach()
