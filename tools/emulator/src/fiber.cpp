#include "fiber.h"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <vector>

// Weak, so that one build of the emulator serves programs with and without AddressSanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace kukri::emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t kStackBytes = std::size_t{256} * 1024;

/// Stacks are kept for the life of the process, since mapping one costs more than most threads' work.
std::vector<context::stack_context>& spare_stacks() {
  static auto* const stacks = new std::vector<context::stack_context>;
  return *stacks;
}

context::stack_context take_stack() {
  if (spare_stacks().empty()) return context::protected_fixedsize_stack(kStackBytes).allocate();
  const context::stack_context stack = spare_stacks().back();
  spare_stacks().pop_back();
  return stack;
}

/// Lends Boost a stack that outlives the fiber.
struct BorrowedStack {
  context::stack_context stack;

  context::stack_context allocate() const { return stack; }
  void deallocate(context::stack_context& /*stack*/) const {}
};

void start_switch(void** saved, const void* bottom, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, bottom, size);
}

void finish_switch(void* saved, const void** old_bottom, std::size_t* old_size) {
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(saved, old_bottom, old_size);
}

}  // namespace

Fiber::Fiber(std::function<void()> body)
    : body_(std::move(body)),
      stack_(take_stack()),
      self_(std::allocator_arg, BorrowedStack{stack_}, [this](context::fiber&& caller) {
        finish_switch(nullptr, &caller_stack_, &caller_stack_size_);
        caller_ = std::move(caller);
        body_();
        start_switch(nullptr, caller_stack_, caller_stack_size_);
        return std::move(caller_);
      }) {}

Fiber::~Fiber() {
  // Boost's outermost frames never return, so their guard zones would stay marked for the stack's next user.
  constexpr std::size_t kOutermostBytes = 4096;
  if (__asan_unpoison_memory_region != nullptr) {
    __asan_unpoison_memory_region(static_cast<char*>(stack_.sp) - kOutermostBytes, kOutermostBytes);
  }
  spare_stacks().push_back(stack_);
}

void Fiber::resume() {
  void* saved = nullptr;
  start_switch(&saved, static_cast<char*>(stack_.sp) - stack_.size, stack_.size);
  self_ = std::move(self_).resume();
  finish_switch(saved, nullptr, nullptr);
}

void Fiber::suspend() {
  void* saved = nullptr;
  start_switch(&saved, caller_stack_, caller_stack_size_);
  caller_ = std::move(caller_).resume();
  finish_switch(saved, &caller_stack_, &caller_stack_size_);
}

}  // namespace kukri::emulator
