layout(std430, binding = 0) writeonly buffer Words { uint words[]; };

void main() {
  if (item() < items) words[starts[0] / 4 + item()] = 0u;
}
