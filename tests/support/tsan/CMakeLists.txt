# Lets ThreadSanitizer follow TBB.
add_library(mien_tsan_tbb OBJECT tbb.cc)
target_link_libraries(mien_tsan_tbb PRIVATE TBB::tbb)
target_link_libraries(mien_tests PRIVATE mien_tsan_tbb)

# libtbb looks for tbbmalloc in the folder that it was loaded from. Loaded from this link, it finds none and uses
# malloc, so ThreadSanitizer sees when memory is reused.
add_custom_target(
  mien_tsan_libtbb
  COMMAND ${CMAKE_COMMAND} -E make_directory ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:TBB::tbb>
          ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/$<TARGET_SONAME_FILE_NAME:TBB::tbb>)
add_dependencies(mien_tests mien_tsan_libtbb)
