find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(mien_cli ${sources})
set_target_properties(mien_cli PROPERTIES OUTPUT_NAME mien)
target_include_directories(mien_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mien_cli PRIVATE mien fmt::fmt CLI11::CLI11 PkgConfig::utf8proc Threads::Threads)
# CLI11 runs once, on a few words, and takes twice as long to compile with full optimisation.
set_source_files_properties(arguments.cc PROPERTIES COMPILE_OPTIONS -Og)
