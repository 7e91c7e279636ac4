# Compiler settings and output folders shared by every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of the compiler's time goes on system headers, so it reads a target's sources as one unit.
option(CMAKE_UNITY_BUILD "Compile each target's sources together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# The program finds the library, and that its modules, wherever the whole is moved.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # Scalar code then rounds as it does on x86, where it has no fused multiply-add. The kernels ask for theirs by name.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
endif()

if(MIEN_SANITIZE)
  # Optimising instrumented code takes longer than the tests do. The back ends and the fuzzed layers ask for -O1.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1")
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${MIEN_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${MIEN_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
