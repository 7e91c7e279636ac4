pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL libjpeg libpng libwebp libwebpdemux libexif zlib)
find_package(pugixml REQUIRED GLOBAL)
mien_layer(media LINK mien_base PkgConfig::codecs pugixml::pugixml ${CMAKE_DL_LIBS})

# Headers only: these are loaded for the first label, the first colour profile, or the first picture in their format.
pkg_check_modules(on_use REQUIRED fontconfig freetype2 lcms2 libheif>=1.15 libraw_r libtiff-4>=4.5)
pkg_check_modules(jxl REQUIRED libjxl>=0.7)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" jxl_release ${jxl_VERSION})
target_compile_definitions(mien_media PRIVATE MIEN_JXL_RELEASE="${jxl_release}")
find_path(MIEN_GIF_INCLUDE_DIR gif_lib.h REQUIRED)
target_include_directories(mien_media SYSTEM PRIVATE ${on_use_INCLUDE_DIRS} ${jxl_INCLUDE_DIRS} ${MIEN_GIF_INCLUDE_DIR})

# These files rely on the compiler to vectorise their loops.
set_source_files_properties(draw/cover.cc image/jpeg_planes.cc image/shrink.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O3)
