find_package(benchmark REQUIRED)

add_executable(mien_bench networks.cc)
target_link_libraries(mien_bench PRIVATE mien_engine benchmark::benchmark)

add_executable(mien_bench_cascades cascades.cc)
target_link_libraries(mien_bench_cascades PRIVATE mien_engine benchmark::benchmark)
