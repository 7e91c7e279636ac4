find_package(SQLite3 REQUIRED GLOBAL)
mien_layer(gallery LINK mien_describe mien_classify SQLite::SQLite3)
