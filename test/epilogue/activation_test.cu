#include <kukri/arch/thread.h>
#include <kukri/epilogue/ops.h>

#include <cfloat>

#include "support/activations.h"
#include "support/launch.h"

namespace kukri::test::activation_test {
namespace {

template <class T>
using Five = Array<T, 5>;

template <class T>
__global__ void activate(const T* in, Five<T>* out) {
  const int i = arch::thread_index();
  out[i] = {op::Relu{}(in[i]), op::Sigmoid{}(in[i]), op::Silu{}(in[i]), op::Gelu{}(in[i]), op::GeluTanh{}(in[i])};
}

template <class T>
void check_within(double relative, double absolute) {
  std::vector<T> values{NAN, FLT_MAX, -FLT_MAX, 1e20F, -1e20F, 89, -89, 104, -104, FLT_MIN, -FLT_MIN};
  for (int i = -480; i <= 480; ++i) values.push_back(static_cast<T>(i) / 24);
  values.resize(1024);
  const DeviceBuffer<T> in(values);
  const DeviceBuffer<Five<T>> out(values.size());
  launch<activate<T>>({.threads = 1024}, static_cast<const T*>(in.data()), out.data());
  const std::vector<Five<T>> found = out.to_host();
  const std::array functions{exact::relu, exact::sigmoid, exact::silu, exact::gelu, exact::gelu_tanh};
  for (int f = 0; f < 5; ++f) {
    EXPECT_TRUE(std::isnan(found[0][f])) << "function " << f;
    for (std::size_t i = 1; i < values.size(); ++i) {
      const double expected = functions[f](values[i]);
      EXPECT_NEAR(found[i][f], expected, std::max(absolute, relative * std::abs(expected)))
          << "function " << f << " of " << values[i];
    }
  }
}

TEST(Activations, AreCloseAndFiniteInF32) { check_within<f32>(2e-6, 1e-6); }
TEST(Activations, KeepThePrecisionOfF64) { check_within<f64>(1e-14, 1e-14); }

}  // namespace
}  // namespace kukri::test::activation_test
