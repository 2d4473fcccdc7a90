/// @file
/// Says what a tensor is to be filled with.
#pragma once

namespace cutlass {

struct Distribution {
  enum Kind { Invalid, Uniform, Gaussian, Identity, Sequential, AllZeros, AllOnes };

  struct {
    double min = 0;
    double max = 0;
  } uniform;
  struct {
    double mean = 0;
    double stddev = 0;
  } gaussian;
  struct {
    double start = 0;
    double delta = 0;
  } sequential;
  Kind kind = Invalid;
  int int_scale = 0;  ///< The fraction bits that are kept.

  Distribution& set_uniform(double least, double most, int bits = 0) {
    uniform = {least, most};
    return set(Uniform, bits);
  }

  Distribution& set_gaussian(double mean, double deviation, int bits = 0) {
    gaussian = {mean, deviation};
    return set(Gaussian, bits);
  }

  Distribution& set_sequential(double start, double step, int bits = 0) {
    sequential = {start, step};
    return set(Sequential, bits);
  }

  Distribution& set_identity() { return set(Identity, int_scale); }

 private:
  Distribution& set(Kind which, int bits) {
    kind = which;
    int_scale = bits;
    return *this;
  }
};

}  // namespace cutlass
