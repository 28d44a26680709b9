# find_package(hpart) defines
#
#   hpart::hpart       the library; the static one if hpart_USE_STATIC_LIBS is set
#   hpart::compiler    the hpart command
#   hpart_add_kernels  see hpart-kernels.cmake

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(hpart_FOUND FALSE)
  set(hpart_NOT_FOUND_MESSAGE "hpart needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20...3.25)

if(NOT TARGET hpart::hpart)
  # Links are resolved first, because /lib may be one to /usr/lib.
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _hpart_prefix)
  get_filename_component(_hpart_prefix "${_hpart_prefix}/../../.." ABSOLUTE)

  if(hpart_USE_STATIC_LIBS)
    add_library(hpart::hpart STATIC IMPORTED)
    set_target_properties(hpart::hpart PROPERTIES
      IMPORTED_LOCATION "${_hpart_prefix}/lib/libhpart.a"
      INTERFACE_LINK_LIBRARIES "-pthread;${CMAKE_DL_LIBS}")
  else()
    add_library(hpart::hpart SHARED IMPORTED)
    set_target_properties(hpart::hpart PROPERTIES
      IMPORTED_LOCATION "${_hpart_prefix}/lib/libhpart.so.1"
      IMPORTED_SONAME libhpart.so.1)
  endif()
  set_target_properties(hpart::hpart PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_hpart_prefix}/include")

  add_executable(hpart::compiler IMPORTED)
  set_target_properties(hpart::compiler PROPERTIES IMPORTED_LOCATION "${_hpart_prefix}/bin/hpart")
  unset(_hpart_prefix)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/hpart-kernels.cmake")
