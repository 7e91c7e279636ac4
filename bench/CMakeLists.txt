find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(mien_bench_${name} ${source})
  target_link_libraries(mien_bench_${name} PRIVATE mien_api benchmark::benchmark)
endforeach()

# It holds a baseline that the compiler must vectorise.
target_compile_options(mien_bench_classifier PRIVATE -O3)
