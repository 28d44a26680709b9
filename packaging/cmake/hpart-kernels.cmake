# hpart_add_kernels(TARGET FILE.cl... [DEFINES ...] [INCLUDE_DIRS ...] [OPTIONS ...] [MODEL FILE] [NATIVE ...])
#
# Compiles each file into a launcher that becomes part of TARGET. TARGET, and what
# links it, can include FILE_hpart.h and link libhpart. Relative paths start at the
# current source folder. OPTIONS go to "hpart compile" as they are. NATIVE lists the
# processors, such as x86-64-v3, for which the project's C compiler builds embedded code.
function(hpart_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL" "DEFINES;INCLUDE_DIRS;OPTIONS;NATIVE")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "hpart_add_kernels: '${target}' is not a target")
  elseif("${arg_UNPARSED_ARGUMENTS}" STREQUAL "")
    message(FATAL_ERROR "hpart_add_kernels: no OpenCL C file given for ${target}")
  endif()

  set(flags ${arg_OPTIONS})
  _hpart_append_flags(flags -D ${arg_DEFINES})
  _hpart_append_flags(flags -I ${arg_INCLUDE_DIRS})
  set(model "")
  if(DEFINED arg_MODEL)
    get_filename_component(model "${arg_MODEL}" ABSOLUTE)
    list(APPEND flags --model "${model}")
  endif()

  set(environment "")
  if(DEFINED arg_NATIVE)
    list(JOIN arg_NATIVE "," processors)
    list(APPEND flags --native "${processors}")
    if(CMAKE_C_COMPILER_LOADED)
      set(environment "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}")
    endif()
  endif()

  get_target_property(target_dir ${target} BINARY_DIR)
  set(dir "${target_dir}/${target}.hpart")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(source "${file}" ABSOLUTE)
    get_filename_component(stem "${file}" NAME_WLE)
    set(launcher "${dir}/${stem}_hpart")
    get_target_property(sources ${target} SOURCES)
    if("${launcher}.c" IN_LIST sources)
      message(FATAL_ERROR "hpart_add_kernels: ${target} already has a file of kernels named ${stem}, "
        "so ${file} would overwrite its launcher. Rename one of them.")
    endif()

    # hpart leaves an unchanged output alone, and Make would take it for out of date
    # for ever. Only the source is touched, so what includes the header is not rebuilt.
    add_custom_command(
      OUTPUT "${launcher}.c"
      BYPRODUCTS "${launcher}.h"
      COMMAND ${environment} "$<TARGET_FILE:hpart::compiler>" compile "${source}" -o "${dir}" "${flags}" -MF "${launcher}.d" -MQ "${launcher}.c"
      COMMAND "${CMAKE_COMMAND}" -E touch "${launcher}.c"
      DEPENDS "${source}" ${model} hpart::compiler
      DEPFILE "${launcher}.d"
      COMMENT "Generating the launcher for ${file}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${launcher}.c")

    if(NOT CMAKE_C_COMPILER_LOADED)
      set_source_files_properties("${launcher}.c" TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
    endif()
    # A custom command serves only the targets of its own folder.
    if(NOT target_dir STREQUAL CMAKE_CURRENT_BINARY_DIR)
      string(MAKE_C_IDENTIFIER "${target}_${stem}_hpart" step)
      add_custom_target(${step} DEPENDS "${launcher}.c")
      add_dependencies(${target} ${step})
      set_source_files_properties("${launcher}.c" TARGET_DIRECTORY ${target} PROPERTIES GENERATED TRUE)
    endif()
  endforeach()

  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${dir}>")
  # target_link_libraries would bind the caller to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hpart::hpart)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES hpart::hpart)
endfunction()

# Appends FLAG glued to each value. A generator expression may stand for any number of values.
function(_hpart_append_flags list flag)
  set(start "")
  foreach(piece IN LISTS ARGN)
    # A semicolon that the caller escaped must outlast COMMAND_EXPAND_LISTS.
    string(REPLACE ";" "\\$<SEMICOLON>" piece "${piece}")
    # Lists split an expression at its semicolons: put it together again.
    set(value "${start}${piece}")
    string(REGEX MATCHALL "\\$<" opened "${value}")
    string(REGEX MATCHALL ">" closed "${value}")
    list(LENGTH opened opened)
    list(LENGTH closed closed)
    set(start "")
    if(opened GREATER closed)
      set(start "${value}$<SEMICOLON>")
    elseif(value MATCHES "^\\$<")
      set(joined "$<JOIN:${value},$<SEMICOLON>${flag}>")
      list(APPEND ${list} "$<$<NOT:$<STREQUAL:${joined},>>:${flag}${joined}>")
    elseif(flag STREQUAL "-I")
      get_filename_component(value "${value}" ABSOLUTE)
      list(APPEND ${list} "-I${value}")
    else()
      list(APPEND ${list} "${flag}${value}")
    endif()
  endforeach()
  if(NOT start STREQUAL "")
    message(FATAL_ERROR "hpart_add_kernels: a generator expression is not closed: ${value}")
  endif()
  set(${list} "${${list}}" PARENT_SCOPE)
endfunction()
