# The cheapest build that proves a port: every source compiles and links, and mien_conformance holds the kernels to
# the reference.

# It takes one file of the engine, so that it can be built without most of the layers.
find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS tests/support/*.cc tests/conformance/*.cc)
add_executable(mien_conformance ${sources} src/engine/runtime/devices.cc)
target_include_directories(mien_conformance PRIVATE tests)
target_compile_definitions(mien_conformance PRIVATE MIEN_VERSION="${PROJECT_VERSION}")
target_link_libraries(mien_conformance PRIVATE mien_cpu mien_media mien_track mien_video GTest::gmock GTest::gtest_main)

# The back ends stay as they are shipped.
get_property(unoptimised GLOBAL PROPERTY MIEN_LAYERS)
list(REMOVE_ITEM unoptimised mien_cpu mien_reference)
foreach(target ${unoptimised} mien_commands mien_cli mien_server mien_conformance)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
