/// @file
/// A stack on which one CUDA thread runs.
#pragma once

#include <boost/context/fiber.hpp>
#include <functional>

namespace kukri::emulator {

/// A function that can be left and re-entered. AddressSanitizer is told of every switch.
class Fiber {
 public:
  /// `body` must not throw, and must have returned before the fiber is destroyed.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the body until it suspends or returns.
  void resume();

  /// Returns from `resume()`. For the body.
  void suspend();

  bool finished() const { return !self_; }

 private:
  std::function<void()> body_;
  boost::context::stack_context stack_;
  boost::context::fiber self_;
  boost::context::fiber caller_;
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_size_ = 0;
};

}  // namespace kukri::emulator
