/// @file
/// Device memory: host memory that the emulator has handed out and whose bounds it knows.
#pragma once

#include <cstddef>

namespace kukri::emulator {

/// Returns memory full of bytes that are NaN in every floating type, or null.
void* allocate_global(std::size_t bytes);

/// Returns whether `address` was an allocation.
bool free_global(void* address);

/// Whether the bytes lie within one allocation.
bool is_global(const void* address, std::size_t bytes);

/// Fails the kernel unless the bytes are aligned and lie within one allocation.
void check_global(const char* instruction, const void* address, std::size_t bytes, int alignment);

}  // namespace kukri::emulator
