#include "candidates.h"

#include <kukri/device/choose.h>

namespace kukri::library::internal {

Status list_candidates(const Config& request, const Signature& signature, std::vector<Config>& candidates) {
  if (request.tile.m == 0 && request.tile.n == 0) {
    for (Config config : detail::short_list(signature).values) {
      Config merged = request;
      merged.tile = {config.tile.m, config.tile.n, request.tile.k};
      if (merged.cluster == GridShape{}) merged.cluster = config.cluster;
      merged = complete(merged, signature);
      if (check(merged, signature).legal()) candidates.push_back(merged);
    }
    if (!candidates.empty()) return {};
  }
  const Config config = complete(request, signature);
  const Verdict verdict = check(config, signature);
  if (!verdict.legal()) return {StatusCode::IllegalConfig, "%s (got %d)", verdict.message(), verdict.value};
  candidates.push_back(config);
  return {};
}

}  // namespace kukri::library::internal
