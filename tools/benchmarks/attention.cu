// The attention of the examples as a C function, for fused_jobs.py.
#include "attention.h"

/// The tensors are packed. Returns whether the call succeeded.
extern "C" bool attend(kukri::bf16* q, kukri::bf16* k, kukri::bf16* v, kukri::bf16* o, int heads, int tokens,
                       bool causal, cudaStream_t stream) {
  const auto view = [&](kukri::bf16* data) { return example::Heads{data, tokens, 128, 128, heads}; };
  return example::attend(view(q), view(k), view(v), view(o), causal, stream).ok();
}
