// A team of TEAM threads, one or a whole group, works on one result. The shader defines `combine`.

vec4 combine(vec4 a, vec4 b);

#if TEAM == 1
int team() { return item(); }
int member() { return 0; }
vec4 combine_team(vec4 own) { return own; }
#else
SHARED(vec4, 16, partials, kGroup);

int team() { return group(); }
int member() { return lane(); }
vec4 combine_team(vec4 own) {
  partials[lane()] = own;
  for (int gap = kGroup / 2; gap > 0; gap /= 2) {
    meet();
    if (lane() < gap) partials[lane()] = combine(partials[lane()], partials[lane() + gap]);
  }
  meet();
  return partials[0];
}
#endif
