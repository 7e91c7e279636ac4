pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL libjpeg libpng libwebp libwebpdemux libexif zlib)
find_package(pugixml REQUIRED GLOBAL)
mien_layer(media LINK mien_base PkgConfig::codecs pugixml::pugixml ${CMAKE_DL_LIBS})

# Headers only: these two are loaded when the first label is drawn.
pkg_check_modules(fonts REQUIRED fontconfig freetype2)
target_include_directories(mien_media SYSTEM PRIVATE ${fonts_INCLUDE_DIRS})
