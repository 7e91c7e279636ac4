# The OpenGL ES module needs only headers to build: it loads libEGL when it is first used.

if(MIEN_GLES)
  find_path(MIEN_EGL_INCLUDE_DIR EGL/eglext.h)
  find_path(MIEN_GLES_INCLUDE_DIR GLES3/gl31.h)
  if(MIEN_EGL_INCLUDE_DIR AND MIEN_GLES_INCLUDE_DIR)
    set(MIEN_BUILDS_GLES ON)
  elseif(MIEN_GLES STREQUAL "AUTO")
    message(STATUS "No EGL and OpenGL ES headers: building without the OpenGL ES module")
  else()
    message(FATAL_ERROR "MIEN_GLES is on, but the headers are missing: apt-get install libegl-dev libgles-dev")
  endif()
endif()
