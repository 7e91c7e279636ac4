// Lists the windows that passed, a thread for each word of verdicts. A sequential scan skips the window after
// each first-stage reject, so it reaches only windows that follow an even number of consecutive rejects.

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
