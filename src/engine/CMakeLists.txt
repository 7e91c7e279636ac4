set(needs mien_media mien_models mien_detect mien_video mien_classify mien_track mien_gallery mien_cpu ${CMAKE_DL_LIBS})
mien_layer(engine LINK ${needs})
target_compile_definitions(mien_engine PRIVATE MIEN_VERSION="${PROJECT_VERSION}")

# The library that users link. It exports include/mien alone.
add_library(mien SHARED $<TARGET_OBJECTS:mien_engine>)
target_include_directories(mien PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(mien PUBLIC cxx_std_20)
target_link_libraries(mien PRIVATE ${needs})
target_link_options(mien PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(mien PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
