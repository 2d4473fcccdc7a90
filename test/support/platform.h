/// @file
/// Scales tests to where they run.
#pragma once

namespace kukri::test {

/// Whether the program is linked with the emulator.
bool emulated();

}  // namespace kukri::test
