#include "kernel_parts.h"

#include <kukri/direct/finish_plan.h>
#include <kukri/kernel/combine_plan.h>
#include <kukri/structured/plan.h>

namespace kukri::library::internal {
namespace {

template <class Job>
Program pass_program(Source source, int threads, int shared_bytes, int port = 0) {
  return {std::move(source), threads, shared_bytes, detail::make_pass<Job>(nullptr, port)};
}

template <class Job>
Program job_program(Source source, int port = 0) {
  return pass_program<Job>(std::move(source), Job::kThreads, Job::kSharedBytes, port);
}

}  // namespace

Config compiled_part(Config config) {
#define KUKRI_X(Type, name, flag, meaning) config.name = {};
  KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X
  return config;
}

Program repack_program(const Blueprint& blueprint) {
  return pass_program<detail::RepackParams>(
      repack_source(size_of(blueprint.signature.a.element), blueprint.arithmetic.split), detail::RepackShape::kThreads,
      0);
}

std::vector<Program> programs_of(const OperationKind& kind, const Blueprint& blueprint) {
  using namespace detail;
  const Signature& signature = blueprint.signature;
  const Source source = gemm_source(kind, compiled_part(blueprint.config));
  std::vector<Program> programs{{source, blueprint.threads, blueprint.shared_bytes}, repack_program(blueprint)};
  for (const int matrix : {0, 1}) {
    if ((matrix == 0 ? kind.a : kind.b).structure == Structure::Symmetric)
      programs.push_back(
          job_program<CompleteJob>(complete_source((matrix == 0 ? signature.a : signature.b).element), matrix));
  }
  if (blueprint.direct()) {
    programs.push_back(
        pass_program<DirectFinishJob>(pass_source(source, "direct_finish_kernel"), blueprint.threads, 0));
  } else if (blueprint.config.partition != Partition::Whole) {
    const Blueprint patch = patch_blueprint(blueprint);
    programs.push_back(
        pass_program<CombineJob<false>>(pass_source(source, "combine_kernel"), patch.threads, patch.shared_bytes));
  }
  for (int port = 0; port < signature.port_count; ++port) {
    const PortType& type = signature.ports[port];
    if (type.reduces()) programs.push_back(job_program<ReduceJob>(reduce_source(kind, port), port));
    if (!type.deferred) continue;
    programs.push_back(job_program<LinkJob>(link_source(signature), port));
    programs.push_back(job_program<ScatterJob>(scatter_source(type), port));
  }
  if (kind.a.grouping == Grouping::AlongM) programs.push_back(job_program<ClearJob>(clear_source()));
  return programs;
}

}  // namespace kukri::library::internal
