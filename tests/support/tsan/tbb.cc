// Shows ThreadSanitizer the synchronisation inside libtbb, which is not instrumented.
//
// TBB's templates call the library through the functions of tbb::detail::r1. This file defines some of those
// in the test program. Each calls the real one, and declares the ordering that TBB promises and no more, so a
// race between two tasks is still reported.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace {

namespace d1 = tbb::detail::d1;
namespace r1 = tbb::detail::r1;

/// The library's own function with this mangled name.
template <typename... Arguments>
void call_libtbb(const char* symbol, std::type_identity_t<Arguments>... arguments) {
  void* function = dlsym(RTLD_NEXT, symbol);
  if (function == nullptr) {
    std::fprintf(stderr, "libtbb has no %s\n", symbol);
    std::abort();
  }
  reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
}

/// Calls a function at the end of a scope, even if an exception ends it.
template <typename Function>
struct AtExit {
  Function function;
  ~AtExit() { function(); }
};
template <typename Function>
AtExit(Function) -> AtExit<Function>;

/// A task runs after everything that its thread did before spawning it.
class OrderedTask final : public d1::task {
 public:
  static d1::task& around(d1::task& inner) {
    auto* task = new OrderedTask(inner);
    __tsan_release(task);
    return *task;
  }

  d1::task* execute(d1::execution_data& data) override {
    // If this throws, TBB calls cancel() next.
    d1::task* next = acquire().execute(data);
    delete this;
    return next;
  }

  d1::task* cancel(d1::execution_data& data) override {
    d1::task* next = acquire().cancel(data);
    delete this;
    return next;
  }

 private:
  explicit OrderedTask(d1::task& inner) : inner_(inner) {}

  d1::task& acquire() {
    __tsan_acquire(this);
    return inner_;
  }

  d1::task& inner_;
};

/// A wait returns after its tasks. They end by changing a private atomic counter, in instrumented code.
void acquire_counter(d1::wait_context& context) {
  for (std::size_t offset = 0; offset < sizeof(context); offset += sizeof(std::uint64_t))
    __tsan_acquire(reinterpret_cast<char*>(&context) + offset);
}

/// The function of task_arena::execute, which another thread runs if the arena is full.
class OrderedDelegate final : public d1::delegate_base {
 public:
  explicit OrderedDelegate(d1::delegate_base& inner) : inner_(inner) {}

  void* address() const { return const_cast<OrderedDelegate*>(this); }

  bool operator()() const override {
    __tsan_acquire(address());
    const AtExit release{[this] { __tsan_release(address()); }};
    return inner_();
  }

 private:
  d1::delegate_base& inner_;
};

/// The addresses on which the filters of one pipeline synchronise. They are on the heap, where
/// ThreadSanitizer forgets them when they are freed.
struct PipelineEvents {
  std::uint64_t filter_returned;
  std::uint64_t token_freed;
  std::array<std::uint64_t, 1021> items;

  void* of_item(void* item) { return &items[reinterpret_cast<std::uintptr_t>(item) % items.size()]; }
};

/// A filter runs after the pipeline's start and after the previous filter of its item. A serial one also runs
/// after its own last call, and the first one after the items that made room for another.
class OrderedFilter final : public d1::base_filter {
 public:
  OrderedFilter(d1::base_filter* inner, PipelineEvents& events, bool is_first, bool is_last)
      : base_filter(mode_of(*inner)), inner_(inner), events_(events), is_first_(is_first), is_last_(is_last) {
    __tsan_release(this);
  }

  /// The pipeline destroys its filters on the caller's thread, just before it returns.
  ~OrderedFilter() override {
    __tsan_acquire(&events_.filter_returned);
    inner_->~base_filter();
    r1::deallocate_memory(inner_);
  }

  /// The innermost one on this thread's stack.
  static inline thread_local OrderedFilter* running = nullptr;

  void* operator()(void* item) override {
    __tsan_acquire(this);
    __tsan_acquire(is_first_ ? &events_.token_freed : events_.of_item(item));
    const AtExit leave{[this, outer = std::exchange(running, this)] {
      running = outer;
      if (is_serial()) __tsan_release(this);
      __tsan_release(&events_.filter_returned);
    }};
    void* result = (*inner_)(item);
    __tsan_release(is_last_ ? &events_.token_freed : events_.of_item(result));
    return result;
  }

  void finalize(void* item) override {
    __tsan_acquire(this);
    __tsan_acquire(events_.of_item(item));
    inner_->finalize(item);
    __tsan_release(&events_.filter_returned);
  }

 private:
  static unsigned mode_of(d1::base_filter& filter) {
    return (filter.is_serial() ? filter_is_serial : 0) | (filter.is_ordered() ? 0 : filter_is_out_of_order) |
           (filter.object_may_be_null() ? filter_may_emit_null : 0);
  }

  d1::base_filter* inner_;
  PipelineEvents& events_;
  bool is_first_;
  bool is_last_;
};

/// A copy of a pipeline's tree of filters, whose leaves make OrderedFilters.
class OrderedLeaf final : public d1::filter_node {
 public:
  static d1::filter_node_ptr copy_tree(const d1::filter_node& node, PipelineEvents& events, bool is_first,
                                       bool is_last) {
    if (!node.left)
      return new (r1::allocate_memory(sizeof(OrderedLeaf))) OrderedLeaf(node, events, is_first, is_last);
    return new (r1::allocate_memory(sizeof(d1::filter_node))) d1::filter_node(
        copy_tree(*node.left, events, is_first, false), copy_tree(*node.right, events, false, is_last));
  }

  d1::base_filter* create_filter() const override {
    return new (r1::allocate_memory(sizeof(OrderedFilter)))
        OrderedFilter(inner_.create_filter(), events_, is_first_, is_last_);
  }

 private:
  OrderedLeaf(const d1::filter_node& inner, PipelineEvents& events, bool is_first, bool is_last)
      : inner_(inner), events_(events), is_first_(is_first), is_last_(is_last) {}

  const d1::filter_node& inner_;
  PipelineEvents& events_;
  bool is_first_;
  bool is_last_;
};

constexpr std::align_val_t kTaskAlignment{d1::task_alignment};

}  // namespace

/// What libtbb itself allocates, copies and frees is ordered by synchronisation that cannot be seen.
extern "C" __attribute__((visibility("default"))) const char* __tsan_default_suppressions() {
  return "called_from_lib:libtbb.so\n";
}

// These are hidden, so libtbb's calls to its own functions are not redirected.
namespace tbb::detail::r1 {

using Context = d1::task_group_context;

void spawn(d1::task& task, Context& context) {
  call_libtbb<d1::task&, Context&>("_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE",
                                   OrderedTask::around(task), context);
}

void spawn(d1::task& task, Context& context, d1::slot_id slot) {
  call_libtbb<d1::task&, Context&, d1::slot_id>(
      "_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextEt", OrderedTask::around(task), context,
      slot);
}

void enqueue(d1::task& task, d1::task_arena_base* arena) {
  call_libtbb<d1::task&, d1::task_arena_base*>(
      "_ZN3tbb6detail2r17enqueueERNS0_2d14taskEPNS2_15task_arena_baseE", OrderedTask::around(task), arena);
}

void execute_and_wait(d1::task& task, Context& context, d1::wait_context& counter, Context& wait_context) {
  const AtExit acquire{[&] { acquire_counter(counter); }};
  call_libtbb<d1::task&, Context&, d1::wait_context&, Context&>(
      "_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_",
      task, context, counter, wait_context);
}

void wait(d1::wait_context& counter, Context& context) {
  const AtExit acquire{[&] { acquire_counter(counter); }};
  call_libtbb<d1::wait_context&, Context&>(
      "_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE", counter, context);
}

void execute(d1::task_arena_base& arena, d1::delegate_base& function) {
  const auto ordered = std::make_unique<OrderedDelegate>(function);
  __tsan_release(ordered->address());
  const AtExit acquire{[&] { __tsan_acquire(ordered->address()); }};
  call_libtbb<d1::task_arena_base&, d1::delegate_base&>(
      "_ZN3tbb6detail2r17executeERNS0_2d115task_arena_baseERNS2_13delegate_baseE", arena, *ordered);
}

void parallel_pipeline(Context& context, std::size_t tokens, const d1::filter_node& filters) {
  const auto events = std::make_unique<PipelineEvents>();
  call_libtbb<Context&, std::size_t, const d1::filter_node&>(
      "_ZN3tbb6detail2r117parallel_pipelineERNS0_2d118task_group_contextEmRKNS2_11filter_nodeE", context,
      tokens, *OrderedLeaf::copy_tree(filters, *events, true, true));
}

/// The pipeline knows only the OrderedFilter around the one that calls this.
void set_end_of_input(d1::base_filter& /*inner*/) {
  call_libtbb<d1::base_filter&>("_ZN3tbb6detail2r116set_end_of_inputERNS0_2d111base_filterE",
                                *OrderedFilter::running);
}

// TBB's pools would pass a task's memory from thread to thread unseen, so tasks use the heap.

void* allocate(d1::small_object_pool*& pool, std::size_t bytes) {
  static struct : d1::small_object_pool {
  } unused_pool;
  pool = &unused_pool;
  return operator new(bytes, kTaskAlignment);
}

void* allocate(d1::small_object_pool*& pool, std::size_t bytes, const d1::execution_data& /*data*/) {
  return allocate(pool, bytes);
}

void deallocate(d1::small_object_pool& /*pool*/, void* object, std::size_t /*bytes*/) {
  operator delete(object, kTaskAlignment);
}

void deallocate(d1::small_object_pool& pool, void* object, std::size_t bytes,
                const d1::execution_data& /*data*/) {
  deallocate(pool, object, bytes);
}

}  // namespace tbb::detail::r1
