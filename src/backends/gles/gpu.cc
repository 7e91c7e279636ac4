#include "backends/gles/gpu.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "backends/gles/program.h"
#include "backends/gles/worker.h"

namespace mien::gles {
namespace {

constexpr std::size_t kVectorBytes = 16;
constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

/// What an Address's block points to.
struct Block {
  GLuint name = 0;
  std::size_t bytes = 0;
  std::uint64_t last_launch = 0;  // The number of the latest launch that binds it.
};

Block& block_of(compute::Address address) { return *static_cast<Block*>(address.block); }

/// A driver's threads and files do not survive a fork.
bool is_forked() {
  static const int first_process = getpid();
  return getpid() != first_process;
}

void refuse_if_forked() {
  if (is_forked()) fail("OpenGL ES cannot be used after a fork; use the CPU, or start a fresh process");
}

}  // namespace

struct Gpu::State {
  Worker worker;
  std::optional<Context> gl;
  std::unordered_map<std::string, Program> programs;
  GLuint staging = 0;
  std::size_t staging_bytes = 0;
  std::uint64_t launches = 0;
  std::uint64_t finished_launches = 0;

  void finish() {
    gl->glFinish();
    finished_launches = launches;
  }
};

Gpu::Gpu() {
  refuse_if_forked();
  state_ = std::make_unique<State>();
  state_->worker.run([&] {
    Context& gl = state_->gl.emplace();
    try {
      is_software_ = gl.is_software();
      description_ =
          fmt::format("{}, {}{}", gl.renderer(), gl.version(), is_software_ ? ", a software renderer" : "");
      read_limits();
      gl.glGenBuffers(1, &state_->staging);
      gl.check();
    } catch (...) {
      state_->gl.reset();
      throw;
    }
  });
}

Gpu::~Gpu() {
  if (is_forked()) {
    std::ignore = state_.release();  // Its thread belongs to the parent process.
    return;
  }
  state_->worker.run([&] { state_->gl.reset(); });
}

void Gpu::read_limits() {
  constexpr std::size_t kLeastBlock = 128 * kMebibyte;
  constexpr std::size_t kLargestBlock = 1024 * kMebibyte;  // Shaders count bytes in 32 bits.
  const Context& gl = *state_->gl;
  const auto require = [&](GLenum limit, std::int64_t needed, std::string_view what) {
    const std::int64_t offered = gl.integer(limit);
    if (offered < needed) fail("{} has {} {}, and {} are needed", description_, offered, what, needed);
    return static_cast<std::size_t>(offered);
  };
  require(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS, kGroup, "threads in a group");
  require(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE, kSharedBytes, "bytes of shared memory");
  require(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS, kMaxBuffers, "storage blocks");
  block_bytes_ =
      std::min(require(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, kMebibyte, "bytes in a block"), kLargestBlock);
  alignment_ = std::max<std::size_t>(gl.integer(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), kVectorBytes);
  if (kAlignment % alignment_ != 0) fail("{} aligns buffers to {} bytes", description_, alignment_);

  const char* setting = std::getenv("MIEN_GLES_LIMITS");
  if (setting == nullptr || *setting == 0) return;
  const std::string_view limits = setting;
  std::size_t mebibytes = kLeastBlock / kMebibyte;
  if (limits != "minimum" &&
      (std::from_chars(limits.begin(), limits.end(), mebibytes).ptr != limits.end() || mebibytes == 0)) {
    fail("MIEN_GLES_LIMITS is '{}'; it must be minimum, or the MiB that a shader may bind in one buffer",
         limits);
  }
  block_bytes_ = std::min(block_bytes_ / kMebibyte, mebibytes) * kMebibyte;
  alignment_ = kAlignment;
  description_ += fmt::format(", held to blocks of {} MiB", block_bytes_ / kMebibyte);
}

int Gpu::fitting(std::size_t bytes, int most) const {
  if (bytes > range_bytes()) {
    fail("this needs {} MiB in one buffer, and the GPU binds at most {}; use --device cpu",
         divide_up(bytes + 2 * kAlignment, kMebibyte), block_bytes_ / kMebibyte);
  }
  return static_cast<int>(
      std::min<std::size_t>(range_bytes() / std::max<std::size_t>(bytes, 1), std::max(most, 1)));
}

void Gpu::on_context(const std::function<void()>& work) {
  refuse_if_forked();
  state_->worker.run([&] {
    work();
    state_->gl->check();
  });
}

compute::Buffer Gpu::allocate(std::size_t bytes) {
  const auto free = [self = shared_from_this()](Block* block) {
    if (!is_forked()) self->state_->worker.run([&] { self->state_->gl->glDeleteBuffers(1, &block->name); });
    delete block;
  };
  const std::shared_ptr<Block> block(new Block{0, round_up(std::max<std::size_t>(bytes, 1), kVectorBytes)},
                                     free);
  on_context([&] {
    const Context& gl = *state_->gl;
    gl.glGenBuffers(1, &block->name);
    gl.glBindBuffer(GL_SHADER_STORAGE_BUFFER, block->name);
    gl.glBufferData(GL_SHADER_STORAGE_BUFFER, static_cast<GLsizeiptr>(block->bytes), nullptr,
                    GL_DYNAMIC_COPY);
  });
  return block;
}

void Gpu::upload(std::span<const std::byte> source, compute::Address target) {
  if (source.empty()) return;
  on_context([&] {
    const Context& gl = *state_->gl;
    // NVIDIA's driver lets an upload overtake launches that have yet to read the buffer, barrier or not.
    if (block_of(target).last_launch > state_->finished_launches) state_->finish();
    gl.glBindBuffer(GL_COPY_WRITE_BUFFER, block_of(target).name);
    gl.glBufferSubData(GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(target.offset), std::ssize(source),
                       source.data());
  });
}

/// Reads through a staging buffer, since a driver may permanently move a mapped buffer into host memory.
void Gpu::download(compute::Address source, std::span<std::byte> target) {
  if (target.empty()) return finish();
  on_context([&] {
    Context& gl = *state_->gl;
    gl.glBindBuffer(GL_COPY_READ_BUFFER, block_of(source).name);
    gl.glBindBuffer(GL_COPY_WRITE_BUFFER, state_->staging);
    if (state_->staging_bytes < target.size()) {
      state_->staging_bytes = 0;
      gl.glBufferData(GL_COPY_WRITE_BUFFER, std::ssize(target), nullptr, GL_STREAM_READ);
      gl.check();
      state_->staging_bytes = target.size();
    }
    gl.glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(source.offset), 0,
                           std::ssize(target));
    const void* mapped = gl.glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, std::ssize(target), GL_MAP_READ_BIT);
    gl.check();
    if (mapped != nullptr) std::memcpy(target.data(), mapped, target.size());
    if (mapped == nullptr || gl.glUnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_FALSE)
      fail("the driver has lost a buffer's content");
    state_->finished_launches = std::max(state_->finished_launches, block_of(source).last_launch);
  });
}

void Gpu::launch(std::span<const Launch> launches) {
  on_context([&] {
    for (const Launch& each : launches) start(each);
    state_->gl->glFlush();
  });
}

void Gpu::start(const Launch& launch) {
  // Mesa's software renderer silently ends a thread's loops after 65,535 iterations in total.
  constexpr std::int64_t kSoftwareLoops = 60'000;
  if (launch.items == 0) return;
  if (is_software_ && launch.loops > kSoftwareLoops)
    fail("this needs longer loops than a software renderer runs; use --device cpu");
  if (launch.items > INT32_MAX - kGroup) fail("this needs too many threads for OpenGL ES; use --device cpu");

  Context& gl = *state_->gl;
  const Program& program =
      state_->programs.try_emplace(launch.shader.file + launch.shader.preamble, gl, launch.shader)
          .first->second;
  program.use();
  ++state_->launches;
  std::array<int, kMaxBuffers> starts{};
  for (int index = 0; index < kMaxBuffers; ++index) {
    // Every binding gets a buffer, since some drivers want one even where a shader reads none.
    const auto [address, bytes] = launch.buffers[launch.buffers[index].bytes > 0 ? index : 0];
    fitting(bytes, 1);
    block_of(address).last_launch = state_->launches;
    starts[index] = static_cast<int>(address.offset % alignment_);
    gl.glBindBufferRange(GL_SHADER_STORAGE_BUFFER, index, block_of(address).name,
                         static_cast<GLintptr>(address.offset - starts[index]),
                         static_cast<GLsizeiptr>(round_up(starts[index] + bytes, kVectorBytes)));
  }
  const int items = static_cast<int>(launch.items);
  program.set({"starts", starts});
  program.set({"items", items});
  for (const Uniform& uniform : launch.uniforms) program.set(uniform);
  for (int first = 0, groups = divide_up(items, kGroup); first < groups; first += kMaxGroups) {
    program.set({"first_group", first});
    gl.glDispatchCompute(std::min(groups - first, kMaxGroups), 1, 1);
  }
  gl.glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT);
}

void Gpu::finish() {
  on_context([&] { state_->finish(); });
}

Launch clear_launch(const Range& range) {
  return {{"clear.comp"}, static_cast<std::int64_t>(divide_up<std::size_t>(range.bytes, 4)), {range}};
}

}  // namespace mien::gles
