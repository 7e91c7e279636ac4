# Names every missing package at once, with the command that installs them, before any search for one can fail.

# Each package, and a file that shows it is there.
set(requirements
    libcli11-dev CLI/CLI.hpp
    libexif-dev libexif/exif-data.h
    libflatbuffers-dev flatbuffers/flatbuffers.h
    libfmt-dev fmt/format.h
    libfontconfig-dev fontconfig/fontconfig.h
    libfreetype-dev freetype2/ft2build.h
    libgif-dev gif_lib.h
    libheif-dev libheif/heif.h
    libhwy-dev hwy/highway.h
    libjpeg-dev jpeglib.h
    libjxl-dev jxl/decode.h
    liblcms2-dev lcms2.h
    libmicrohttpd-dev microhttpd.h
    libmosquitto-dev mosquitto.h
    libpng-dev png.h
    libprotozero-dev protozero/pbf_reader.hpp
    libpugixml-dev pugixml.hpp
    libraw-dev libraw/libraw.h
    libsqlite3-dev sqlite3.h
    libtbb-dev tbb/task_arena.h
    libtiff-dev tiffio.h
    libutf8proc-dev utf8proc.h
    libwebp-dev webp/demux.h
    nettle-dev nettle/sha2.h
    nlohmann-json3-dev nlohmann/json.hpp
    zlib1g-dev zlib.h)

include(CheckLanguage)
check_language(CXX)
set(missing "")
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
else()
  list(APPEND missing g++)
  unset(CMAKE_CXX_COMPILER CACHE)
endif()
find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing pkg-config)
endif()
while(requirements)
  list(POP_FRONT requirements package header)
  unset(found)
  find_file(found ${header} NO_CACHE)
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endwhile()

if(MIEN_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  if(NOT Python_Development.Module_FOUND)
    list(APPEND missing python3-dev)
  endif()
  unset(found)
  find_library(found libopenblas.so.0 NO_CACHE)
  if(NOT found)
    list(APPEND missing libopenblas0-pthread)
  endif()
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "mien needs more packages to build. On Debian or Ubuntu, run as root:\n  apt-get install ${missing}\n")
endif()
