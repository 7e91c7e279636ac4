// Lists the windows that passed, a thread for each word of verdicts. A scan from the left skips the window
// after each that it rejects at once, so it reaches those that follow an even run of such verdicts.

layout(std430, binding = 0) readonly buffer Verdicts { uint verdicts[]; };
layout(std430, binding = 1) buffer List {
  int count;
  int found[];
};

uniform int capacity;

const uint kEach = 0x55555555u;

int run_before(int word, int place) {
  uint others = ~verdicts[word] & kEach * kRejectedAtOnce & (1u << 2 * place) - 1u;
  while (others == 0u && word > 0) {
    others = ~verdicts[--word] & kEach * kRejectedAtOnce;
    place += 16;
  }
  return others == 0u ? place : place - 1 - findMSB(others) / 2;
}

void main() {
  if (item() >= items) return;
  for (uint hits = verdicts[item()] & kEach * kPassed; hits != 0u; hits &= hits - 1u) {
    int place = findLSB(hits) / 2;
    if (run_before(item(), place) % 2 != 0) continue;
    int slot = atomicAdd(count, 1);
    if (slot < capacity) found[slot] = item() * 16 + place;
  }
}
