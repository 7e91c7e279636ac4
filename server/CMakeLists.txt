# mien-server, to which `mien` hands the commands that talk to a network.

pkg_check_modules(network REQUIRED IMPORTED_TARGET libmicrohttpd)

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
target_include_directories(mien_server PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mien_server PRIVATE mien_commands mien_base nlohmann_json::nlohmann_json PkgConfig::network)
