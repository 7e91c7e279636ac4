find_package(SQLite3 REQUIRED GLOBAL)
mien_layer(store LINK mien_search mien_classify SQLite::SQLite3)
