find_package(GTest REQUIRED)

get_property(layers GLOBAL PROPERTY MIEN_LAYERS)
get_property(layer_tests GLOBAL PROPERTY MIEN_LAYER_TESTS)
file(GLOB sources CONFIGURE_DEPENDS support/*.cc conformance/*.cc)

add_executable(mien_tests ${sources} ${layer_tests})
target_include_directories(mien_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mien_tests PRIVATE ${layers} GTest::gmock GTest::gtest_main)
target_precompile_headers(mien_tests PRIVATE <gmock/gmock.h> <filesystem> <fmt/format.h>)
# Test bodies do no heavy arithmetic, and compile three times as fast unoptimised.
target_compile_options(mien_tests PRIVATE -O0)
if(MIEN_SANITIZE MATCHES undefined)
  target_compile_options(mien_tests PRIVATE -fno-sanitize=undefined) # Likewise.
endif()

if(MIEN_BUILDS_GLES)
  add_dependencies(mien_tests mien_gles)
endif()

# For clang-tidy. The tests build it against the installed library.
add_executable(mien_example EXCLUDE_FROM_ALL ../example/name_faces.cc)
target_link_libraries(mien_example PRIVATE mien)

add_subdirectory(fuzz)
