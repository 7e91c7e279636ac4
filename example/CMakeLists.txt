cmake_minimum_required(VERSION 3.25)
project(name_faces LANGUAGES CXX)

find_package(mien 0.1 REQUIRED)
add_executable(name_faces name_faces.cc)
target_link_libraries(name_faces PRIVATE mien::mien)
