#include "support/gemm_check.h"

namespace kukri::test {

void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.name; }

testing::AssertionResult computes(const Subject& subject, const Problem& problem) {
  const s64 count = problem.batch_count;
  const Matrix a(subject.a, problem.m, problem.k, pattern_a, problem.a, count);
  const Matrix b(subject.b, problem.k, problem.n, pattern_b, problem.b, count);
  const Matrix c(subject.d, problem.m, problem.n, pattern_c, problem.c, count);
  Matrix d(subject.d, problem.m, problem.n, problem.in_place ? pattern_c : Values{}, problem.d, count);
  const Status status = subject.run({a.view(), b.view(), (problem.in_place ? d : c).view(), d.view(), problem});
  if (!status.ok()) return succeeded(status);
  const Values sums = product(a, b);
  return d.holds([&](s64 i, s64 j, s64 batch) {
    const cf64 sum = sums(i, j, batch);
    const cf64 source = c.at(i, j, batch);
    return cf64{problem.alpha * sum.x + problem.beta * source.x, problem.alpha * sum.y + problem.beta * source.y};
  });
}

}  // namespace kukri::test
