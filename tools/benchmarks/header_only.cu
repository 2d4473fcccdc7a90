#include <kukri/gemm.h>

#include "header_only.h"

kukri::Status kukri::benchmarks::header_only_gemm(const Views& views, const Options& options) {
  return gemm(views.a, views.b, views.d, options);
}
