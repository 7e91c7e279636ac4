// compute::contrast_factor, to the bit, without doubles or 64-bit integers: a guess at the inverse root is
// moved to the nearest float by exact comparisons. Wide numbers have their low word first.

uvec2 product_of(uint a, uint b) {
  uvec2 product;
  umulExtended(a, b, product.y, product.x);
  return product;
}

uvec2 sum_of(uvec2 a, uvec2 b) { return a + b + uvec2(0, a.x + b.x < a.x); }
uvec2 difference_of(uvec2 a, uvec2 b) { return a - b - uvec2(0, a.x < b.x); }

// Whether the inverse root of `spread` lies beyond the middle between a float and the next.
bool is_beyond(uint bits, uvec2 spread) {
  uint middle = 2u * (bits & 0x7FFFFFu | 0x800000u) + 1u;  // Times 2 to the power of its exponent less 151.
  uvec2 square = product_of(middle, middle);
  uvec2 high = uvec2(product_of(square.x, spread.x).y, square.y * spread.y);  // The product, but for a word.
  high = sum_of(sum_of(high, product_of(square.x, spread.y)), product_of(square.y, spread.x));
  return (high.y != 0u ? 64 + findMSB(high.y) : 32 + findMSB(high.x)) < 2 * (151 - int(bits >> 23));
}

float contrast_factor(uint sum, uint squares, uint area) {
  uvec2 spread = difference_of(product_of(area, squares), product_of(sum, sum));
  uvec2 least = product_of(100u * area, area);
  if (spread.y < least.y || (spread.y == least.y && spread.x <= least.x)) return 0.;
  uint bits = floatBitsToUint(inversesqrt(float(spread.y) * 4294967296. + float(spread.x)));
  const int kLargestError = 16;
  for (int i = 0; i < kLargestError && is_beyond(bits, spread); ++i) ++bits;
  for (int i = 0; i < kLargestError && !is_beyond(bits - 1u, spread); ++i) --bits;
  return uintBitsToFloat(bits);
}
