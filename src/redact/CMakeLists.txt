mien_layer(redact LINK mien_track)
target_link_libraries(mien_redact PRIVATE nlohmann_json::nlohmann_json)
