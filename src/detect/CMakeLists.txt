find_package(pugixml REQUIRED GLOBAL)
mien_layer(detect LINK mien_compute pugixml::pugixml)
