# mien-server, to which `mien` hands the commands that talk to a network.

# pkg-config would also want the headers of their TLS libraries.
find_library(MIEN_MICROHTTPD microhttpd REQUIRED)
find_library(MIEN_MOSQUITTO mosquitto REQUIRED)
find_package(ZLIB REQUIRED)

# The files in static/ become a table of string literals.
file(GLOB_RECURSE static CONFIGURE_DEPENDS static/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${static})
set(table "")
foreach(path ${static})
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR}/static ${path})
  file(READ ${path} text)
  string(APPEND table "{\"/${name}\", R\"static(${text})static\"},\n")
endforeach()
file(CONFIGURE OUTPUT static_files.inc CONTENT "@table@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(mien_server ${sources})
set_target_properties(mien_server PROPERTIES OUTPUT_NAME mien-server UNITY_BUILD_MODE GROUP
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
# Each folder is one unit.
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_source_files_properties(http/static_files.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(mien_server PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mien_server PRIVATE mien_commands mien_base nlohmann_json::nlohmann_json ZLIB::ZLIB
                                          ${MIEN_MICROHTTPD} ${MIEN_MOSQUITTO})
if(CMAKE_CROSSCOMPILING)
  # Those TLS libraries need only be on the target machine.
  target_link_options(mien_server PRIVATE LINKER:--allow-shlib-undefined)
endif()
