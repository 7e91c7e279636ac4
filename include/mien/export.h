#pragma once

/// Marks what the shared library exports.
#define MIEN_API __attribute__((visibility("default")))
