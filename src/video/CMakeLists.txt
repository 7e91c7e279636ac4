mien_layer(video LINK mien_base)
target_link_libraries(mien_video PRIVATE nlohmann_json::nlohmann_json)
