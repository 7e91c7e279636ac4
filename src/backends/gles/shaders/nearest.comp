// A group picks the best `wanted` of one query's kSegment scores, in the order of compute::is_nearer. Each
// round finds the highest score that is left, and then the first row that has it.

struct Neighbor {
  int row;
  float similarity;
};

layout(std430, binding = 0) readonly buffer Scores { float scores[]; };
layout(std430, binding = 1) writeonly buffer Nearest { Neighbor nearest[]; };

uniform int rows;
uniform int wanted;

const int kOwn = kSegment / kGroup;
SHARED(uint, 4, best, 2 * kSegment);  // Each round's key and row.

// Keys are ordered as their scores are. 0 is reserved for a row that is taken or does not exist.
uint key_of(float score) {
  uint bits = floatBitsToUint(score);
  uint size = bits & 0x7FFFFFFFu;
  return size > 0x7F800000u ? 1u : bits == size ? 0x80000000u + size : 0x80000000u - size;
}

void main() {
  int segments = (rows + kSegment - 1) / kSegment;
  int query = starts[0] / 4 + group() / segments * rows;
  int first = group() % segments * kSegment;
  int turns = min(wanted, rows - first);
  uint keys[kOwn];
  for (int i = 0; i < kOwn; ++i) {
    int row = first + i * kGroup + lane();
    keys[i] = row < rows ? key_of(scores[query + row]) : 0u;
  }
  for (int turn = lane(); turn < turns; turn += kGroup) {
    best[2 * turn] = 0u;
    best[2 * turn + 1] = uint(rows);
  }
  meet();
  for (int turn = 0; turn < turns; ++turn) {
    uint key = 0u;
    int own = 0;
    for (int i = 0; i < kOwn; ++i) {
      own = keys[i] > key ? i : own;
      key = max(key, keys[i]);
    }
    uint row = uint(first + own * kGroup + lane());
    atomicMax(best[2 * turn], key);
    meet();
    if (key == best[2 * turn]) atomicMin(best[2 * turn + 1], row);
    meet();
    bool won = row == best[2 * turn + 1];
    for (int i = 0; i < kOwn; ++i) keys[i] = won && i == own ? 0u : keys[i];
  }
  for (int turn = lane(); turn < turns; turn += kGroup) {
    int row = int(best[2 * turn + 1]);
    nearest[starts[1] / 8 + group() * wanted + turn] = Neighbor(row, scores[query + row]);
  }
}
