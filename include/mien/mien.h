#pragma once

#include "mien/attributes.h"
#include "mien/blur.h"
#include "mien/engine.h"
#include "mien/error.h"
#include "mien/face.h"
#include "mien/gallery.h"
#include "mien/network.h"
#include "mien/options.h"
#include "mien/picture.h"
#include "mien/system.h"
#include "mien/training.h"
#include "mien/video.h"
