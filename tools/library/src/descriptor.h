/// @file
/// An open file.
#pragma once

#include <unistd.h>

namespace kukri::library::internal {

/// Owns a file descriptor, or nothing if that is negative.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace kukri::library::internal
