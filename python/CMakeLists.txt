# The component "python" is the whole package: sources, module, program, and the libraries that they need.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_programs)
find_program(MIEN_PATCHELF patchelf HINTS ${python_programs} REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cc)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN mien ${sources})
target_link_libraries(_core PRIVATE mien)
get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
target_compile_options(${nanobind_library} PRIVATE -w)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(_core mien_cli mien_server ${MIEN_MODULES})

set(part COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY mien DESTINATION . ${part} PATTERN __pycache__ EXCLUDE)
install(TARGETS _core DESTINATION mien ${part})
install(TARGETS mien_cli DESTINATION mien/bin ${part})
install(TARGETS mien_server DESTINATION mien/libexec ${part})
install(FILES $<TARGET_FILE:mien> DESTINATION mien/lib RENAME $<TARGET_SONAME_FILE_NAME:mien> ${part})
if(MIEN_MODULES)
  install(TARGETS ${MIEN_MODULES} DESTINATION mien/lib ${part})
endif()
install(CODE "set(patchelf \"${MIEN_PATCHELF}\")\nset(compiler \"${CMAKE_CXX_COMPILER}\")" ${part})
install(SCRIPT CarryLibraries.cmake ${part})
