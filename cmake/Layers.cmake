# mien_layer(NAME [LINK target...])
#
# Makes the calling folder, with its sub-folders, the static library mien_NAME. Its *_test.cc files join the test program.
function(mien_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "LINK")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cc)
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$")

  add_library(mien_${name} STATIC ${sources})
  target_include_directories(mien_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(mien_${name} PUBLIC ${layer_LINK})
  set_property(GLOBAL APPEND PROPERTY MIEN_LAYERS mien_${name})
  set_property(GLOBAL APPEND PROPERTY MIEN_LAYER_TESTS ${tests})
endfunction()
