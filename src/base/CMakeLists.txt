pkg_check_modules(nettle REQUIRED IMPORTED_TARGET GLOBAL nettle)
find_package(nlohmann_json REQUIRED GLOBAL)
mien_layer(base LINK fmt::fmt PkgConfig::nettle ${CMAKE_DL_LIBS})
target_link_libraries(mien_base PRIVATE nlohmann_json::nlohmann_json)
