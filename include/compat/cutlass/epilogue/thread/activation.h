/// @file
/// Activation functions for scalars and arrays.
#pragma once

#include <cutlass/fast_math.h>
#include <kukri/epilogue/activation.h>

namespace cutlass::epilogue::thread {

KUKRI_ELEMENTWISE(Identity, x);
KUKRI_ELEMENTWISE(ReLu, (detail::Extreme<true, true>{}(x, y)));
KUKRI_ELEMENTWISE(LeakyReLU, x < 0 ? x * y : x);
KUKRI_ELEMENTWISE(Tanh, fast_tanh(x));
KUKRI_ELEMENTWISE(Sigmoid, kukri::sigmoid(x));
KUKRI_ELEMENTWISE(SiLu, kukri::silu(x));
KUKRI_ELEMENTWISE(HardSwish, x < -3 ? 0 : x > 3 ? x : x * (x + 3) / 6);
KUKRI_ELEMENTWISE(GELU, kukri::gelu(x));
KUKRI_ELEMENTWISE(GELU_taylor, kukri::gelu_tanh(x));

template <class T>
using ReLU = ReLu<T>;

}  // namespace cutlass::epilogue::thread
