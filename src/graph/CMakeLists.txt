find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
mien_layer(graph LINK mien_base)
target_include_directories(mien_graph SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
