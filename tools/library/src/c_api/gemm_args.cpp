// The general call of the C API.
#include "c_api/translation.h"

kukri_status kukri_gemm(const kukri_gemm_args* args) {
  using namespace kukri::library;
  return c_api::with_translation(args,
                                 [](const auto& call) { return gemm(call.operation, call.options, call.request); });
}

kukri_status kukri_prepare(const kukri_gemm_args* args, size_t* workspace_bytes) {
  using namespace kukri;
  return library::c_api::with_translation(args, [&](const auto& call) {
    Plan plan;
    KUKRI_TRY(library::prepare(call.operation, call.options, call.request, plan));
    if (workspace_bytes != nullptr) *workspace_bytes = plan.workspace_bytes;
    return Status{};
  });
}

kukri_status kukri_prepare_all(const kukri_gemm_args* args, int arch) {
  using namespace kukri::library;
  return c_api::with_translation(args,
                                 [&](const auto& call) { return prepare_all(call.operation, call.request, arch); });
}

kukri_status kukri_ranked_config(const kukri_gemm_args* args, int rank, const char** config) {
  using namespace kukri;
  return library::c_api::with_translation(args, [&](const auto& call) {
    std::vector<Config> ranked;
    KUKRI_TRY(library::rank(call.operation, call.options, call.request, ranked));
    KUKRI_TRY(library::c_api::check_enum("rank", rank, 0, std::ssize(ranked) - 1));
    if (config == nullptr) return Status{StatusCode::InvalidArgument, "config is null"};
    thread_local std::string text;
    text = library::to_string(ranked[rank]);
    *config = text.c_str();
    return Status{};
  });
}

kukri_status kukri_use_tuning_file(const char* path) {
  using namespace kukri::library;
  return c_api::at_boundary([&] { return use_tuning_file(path != nullptr ? path : ""); });
}
