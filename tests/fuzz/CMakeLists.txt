# Every build declares the targets, so that clang-tidy sees them, but only `./run fuzz` compiles them.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(mien_fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(mien_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/server
                                                    ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mien_fuzz_targets PUBLIC mien_api)

if(MIEN_SANITIZE MATCHES "fuzzer")
  set(readers npy/npy npy/npy_header)
  list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/cli/\\0.cc")
  add_executable(mien_fuzz ${readers} ${PROJECT_SOURCE_DIR}/server/http/form.cc)
  target_link_libraries(mien_fuzz PRIVATE mien_fuzz_targets)
  target_link_options(mien_fuzz PRIVATE -fsanitize=fuzzer)
endif()
