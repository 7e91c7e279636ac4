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

if(MIEN_BUILDS_GLES)
  add_dependencies(mien_tests mien_gles)
endif()

if(MIEN_SANITIZE)
  # Test bodies compile much faster without these two.
  target_compile_options(mien_tests PRIVATE -fno-sanitize=undefined
                                            $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)
  if(MIEN_BUILDS_GLES)
    # Clang links a sanitizer's runtime into the program, and not into its modules.
    target_link_options(mien_gles PRIVATE LINKER:-z,undefs)
  endif()
endif()

if(MIEN_SANITIZE MATCHES fuzzer)
  # The parsers spend their time in these layers.
  foreach(layer mien_base mien_media mien_graph)
    target_compile_options(${layer} PRIVATE -O1)
  endforeach()
  # The kernels parse nothing, and tracing their comparisons would slow every test.
  foreach(layer mien_reference mien_cpu)
    target_compile_options(${layer} PRIVATE -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  endforeach()
  # The convolutions are unrolled into huge functions, which take Clang minutes to compile. They get no
  # coverage counters, and skip the pass CodeGenPrepare, which is slow on such functions.
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/backends/cpu/kernels.cc TARGET_DIRECTORY mien_cpu APPEND
               PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link -mllvm -disable-cgp)
endif()

if(MIEN_SANITIZE MATCHES thread)
  add_subdirectory(support/tsan)
endif()

# For clang-tidy. The tests build it against the installed library.
add_executable(mien_example EXCLUDE_FROM_ALL ../example/name_faces.cc)
target_link_libraries(mien_example PRIVATE mien)

add_subdirectory(fuzz)
