#pragma once

// The patterned glass that lies over a blurred or pixelated cover.
//
// A face network takes any smooth picture for a face that is dark, small or out of focus, so a smooth cover
// would match such an original. bench/fit_glass.py chose this tile so that MobileFaceNet matches it to few
// faces. It is the same on every cover, and so neither hides nor tells anything more of the face beneath.

namespace mien::media {

inline constexpr int kGlassSide = 12;

/// Changes of brightness, in 255ths of white.
inline constexpr int kGlass[kGlassSide][kGlassSide] = {
    {24, 10, -3, 3, -10, 14, 3, 23, 4, 7, 18, 24},
    {-11, 4, -15, -9, -2, -10, 24, -6, 4, -9, 7, 24},
    {24, -23, 1, -23, 24, 24, 24, 13, 24, 23, -23, 0},
    {24, 2, -10, 24, -1, -23, -24, -24, -24, 6, 24, -17},
    {-23, -7, 24, -23, -24, -24, -23, -20, -24, -24, -19, 24},
    {1, 1, -24, -24, -4, 23, 24, 24, 18, -8, -24, -24},
    {-20, -17, -24, 18, 18, -3, -12, -14, 0, 24, 16, -19},
    {-12, -20, 24, -5, -24, -24, -24, -24, -24, -24, 12, 24},
    {23, 11, -13, -22, -23, 24, 24, 24, 24, -24, -24, 0},
    {0, -1, -10, 19, 24, 6, 10, 7, 6, 24, 1, -24},
    {-17, -6, -2, -2, 12, 24, 24, 18, 14, -3, -5, 4},
    {16, -6, 7, 0, 14, 4, 24, 24, 24, 22, 12, -9},
};

}  // namespace mien::media
