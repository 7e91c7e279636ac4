// compute::contrast_factor, bit-exact, without doubles or 64-bit integers: an estimate of the inverse square
// root is moved to the nearest float by exact comparisons. 64-bit numbers have their low word first.

uvec2 product_of(uint a, uint b) {
  uvec2 product;
  umulExtended(a, b, product.y, product.x);
  return product;
}

uvec2 sum_of(uvec2 a, uvec2 b) { return a + b + uvec2(0, a.x + b.x < a.x); }
uvec2 difference_of(uvec2 a, uvec2 b) { return a - b - uvec2(0, a.x < b.x); }

// Whether the inverse square root of `spread` exceeds the midpoint between a float and the next one.
bool is_beyond(uint bits, uvec2 spread) {
  uint middle = 2u * (bits & 0x7FFFFFu | 0x800000u) + 1u;  // To be multiplied by 2^(exponent - 151).
  uvec2 square = product_of(middle, middle);
  // The product, without its low word.
  uvec2 high = uvec2(product_of(square.x, spread.x).y, square.y * spread.y);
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
