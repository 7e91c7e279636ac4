find_package(SQLite3 REQUIRED GLOBAL)
mien_layer(gallery LINK mien_describe SQLite::SQLite3)
