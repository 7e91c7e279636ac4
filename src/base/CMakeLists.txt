pkg_check_modules(nettle REQUIRED IMPORTED_TARGET GLOBAL nettle)
mien_layer(base LINK fmt::fmt PkgConfig::nettle)
