mien_layer(engine LINK mien_media mien_models mien_detect mien_video mien_classify mien_redact mien_store mien_cpu
           ${CMAKE_DL_LIBS})
target_compile_definitions(mien_engine PRIVATE MIEN_VERSION="${PROJECT_VERSION}")
