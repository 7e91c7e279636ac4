find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

# All but the commands of mien-server, which shares this part.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/hand_over\\.cc$")
add_library(mien_commands OBJECT ${sources})
target_include_directories(mien_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mien_commands PUBLIC mien fmt::fmt PRIVATE CLI11::CLI11 PkgConfig::utf8proc Threads::Threads)
# CLI11 runs once, on a few words, and takes twice as long to compile with full optimisation.
set_source_files_properties(arguments.cc PROPERTIES COMPILE_OPTIONS -Og)

add_executable(mien_cli hand_over.cc)
set_target_properties(mien_cli PROPERTIES OUTPUT_NAME mien)
target_link_libraries(mien_cli PRIVATE mien_commands)
