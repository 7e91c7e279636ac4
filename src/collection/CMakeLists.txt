mien_layer(collection LINK mien_engine)
target_sources(mien PRIVATE $<TARGET_OBJECTS:mien_collection>)
