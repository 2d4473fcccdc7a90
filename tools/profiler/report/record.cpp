#include "report/record.h"

#include <kukri/core/blueprint.h>

#include "input/problem_text.h"
#include "input/words.h"
#include "kernel_names.h"

namespace kukri::profiler {
namespace {

/// CUTLASS's columns for an operation, with ours before the last six.
std::vector<std::string> columns_of(OperationKind kind) {
  constexpr const char* kConvTail =
      "Activation,Filter,Output,conv_mode,iterator_algorithm,alpha,beta,split_k_mode,split_k_slices,eq_gemm_provider";
  constexpr const char* kBlasTail = "alpha,beta,split_k_slices,batch_count";
  const std::string problem[] = {
      "gemm_kind,m,n,k,A,B,C,D,alpha,beta,split_k_mode,split_k_slices,batch_count,raster_order,"
      "runtime_input_datatype_a,runtime_input_datatype_b,use_pdl,enable_sm90_mixed_dtype_shuffle_test,swizzle_size",
      fmt::format("conv_kind,n,h,w,c,k,r,s,p,q,g,pad_h,pad_w,stride_h,stride_w,dilation_h,dilation_w,{}", kConvTail),
      fmt::format("conv_kind,n,d,h,w,c,k,t,r,s,z,p,q,pad_d,pad_h,pad_w,stride_d,stride_h,stride_w,dilation_d,"
                  "dilation_h,dilation_w,{}",
                  kConvTail),
      fmt::format("gemm_kind,m,n,k,A,B,C,E,{}", kBlasTail),
      fmt::format("rank_k_kind,n,k,A,C,fill_mode,blas_mode,{}", kBlasTail),
      fmt::format("rank_k_kind,n,k,A,B,C,fill_mode,blas_mode,{}", kBlasTail),
      fmt::format("trmm_kind,m,n,A,side_mode,fill_mode,diag_type,B,D,{}", kBlasTail),
      fmt::format("symm_kind,m,n,A,B,C,side_mode,fill_mode,blas_mode,{}", kBlasTail)};
  // A column that comes again is left out.
  const std::string of_any = fmt::format("m,n,k,A,B,C,D,{},epilogue,split_k_mode,raster_order,use_pdl,swizzle_size",
                                         is_rank_update(kind) ? "mirror" : "side_mode");
  constexpr const char* kOurs[] = {"batching,scaling,weight_group,zero_points,prologue,epilogue,index_range",
                                   "d,t,z,pad_d,stride_d,dilation_d,epilogue,raster_order,use_pdl,swizzle_size",
                                   "g,epilogue,raster_order,use_pdl,swizzle_size"};
  return split(
      fmt::format(
          "Problem,Provider,OperationKind,Operation,Disposition,Status,{},op_class,accum,cta_m,cta_n,cta_k,cluster_m,"
          "cluster_n,cluster_k,cluster_m_fallback,cluster_n_fallback,cluster_k_fallback,stages,warps_m,warps_n,warps_k,"
          "inst_m,inst_n,inst_k,min_cc,max_cc,"
          "Suite,Name,math,{},functor,mainloop,instruction,copy,thread_m,thread_n,unroll,teams,swap,transpose,"
          "blocks_per_sm,partition,swizzle,early_start,width_step,width,launch_cluster_m,launch_cluster_n,"
          "launch_cluster_k,launch_stages,spread,registers,spilled_bytes,shared_bytes,occupancy,resident_clusters,"
          "workspace_bytes,operand_sets,Screened_Runtime,{}_Runtime,Ratio,"
          "Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs",
          problem[static_cast<int>(kind)], is_structured(kind) ? of_any : kOurs[static_cast<int>(kind)],
          peer_name(kind)),
      ',');
}

Record measured(double value) { return value > 0 && std::isfinite(value) ? Record(value) : Record(); }
Record whole(double value) { return value < 0x1p63 ? Record(std::llround(value)) : Record(value); }

void add_problem(const Problem& problem, Record& record) {
  const auto set_if_there = [&](const char* column, const Record& value) {
    if (record.contains(column)) record[column] = value;
  };
  for (const char* column : {"gemm_kind", "rank_k_kind", "trmm_kind", "symm_kind"})
    set_if_there(column, problem.operation == OperationKind::Sparse ? "spgemm" : "universal");
  for (const char* column : {"runtime_input_datatype_a", "runtime_input_datatype_b"}) set_if_there(column, "invalid");
  set_if_there("enable_sm90_mixed_dtype_shuffle_test", "false");
  set_if_there("iterator_algorithm", "optimized");
  set_if_there("eq_gemm_provider", "none");
  Settings texts = print_problem(problem);
  for (const OperationKind kind : {problem.operation, problem.convolution ? problem.operation : OperationKind::Gemm}) {
    for (const ProblemField& field : problem_fields(kind)) {
      const std::string& text = texts[field.name];
      const bool is_number = field.value == std::string_view("INT") || field.value == std::string_view("REAL");
      if (!text.empty()) set_if_there(field.name, is_number ? Record::parse(text) : Record(text));
    }
  }
  record["Suite"] = problem.suite;
  record["Name"] = problem.name;
  record["functor"] = problem.functor ? problem.functor->source.type : "";
  record["Bytes"] = whole(problem.bytes());
  record["Flops"] = whole(problem.flops());
  record["Flops/Byte"] = whole(std::floor(problem.flops() / problem.bytes()));
}

void add_kernel(const Problem& problem, const Row& row, const Machine& machine, Record& record) {
  const Config& config = row.plan.config;
  for (const library::ConfigField& field : library::config_fields())
    record.at(field.name) = field.words.empty() ? Record(field.get(config)) : Record(field.print(config));
  const TileShape instruction = instruction_shape(problem, config);
  const Blueprint needs{.config = config,
                        .signature = {.a = problem.a},
                        .cluster_size = config.cluster.m * config.cluster.n * config.cluster.k};
  record.update({{"split_k_mode", config.slices > 1 ? "parallel" : "serial"},
                 {"use_pdl", config.early_start == Toggle::On ? "true" : "false"},
                 {"op_class", config.instruction == Instruction::Fma ? "simt" : "tensorop"},
                 {"cluster_m_fallback", 0},
                 {"cluster_n_fallback", 0},
                 {"cluster_k_fallback", 0},
                 {"warps_k", 1},
                 {"inst_m", instruction.m},
                 {"inst_n", instruction.n},
                 {"inst_k", instruction.k},
                 {"min_cc", needs.least_arch()},
                 {"max_cc", needs.specialized() ? 90 : 1024},
                 {"resident_clusters", row.plan.resident_clusters},
                 {"workspace_bytes", row.plan.workspace_bytes}});
  if (row.resources.registers == 0) return;
  record.update({{"registers", row.resources.registers},
                 {"spilled_bytes", row.resources.spilled_bytes},
                 {"shared_bytes", row.resources.shared_bytes},
                 {"occupancy", 1.0 * row.resident_warps / machine.warps_per_sm}});
}

std::string operation_name(const Case& entry, const Row& row) {
  if (row.role == Role::Peer)
    return lower_case(peer_name(entry.problem.operation)) +
           (entry.problem.is_plain() ? "_best" : "_best_plain_product");
  if (row.request_index >= 0 && !entry.requests[row.request_index].name.empty())
    return entry.requests[row.request_index].name;
  return row.planned() ? kernel_name(entry.problem, row.plan.config) : "kukri";
}

}  // namespace

Record make_record(const Case& entry, const Row& row, const Machine& machine) {
  constexpr std::array kDispositions{"not_run", "not_verified", "passed", "incorrect", "failed", "not_supported"};
  const Problem& problem = entry.problem;
  const bool refused = row.disposition == Disposition::NotSupported;
  Record record;
  for (const std::string& column : columns_of(problem.operation)) record[column] = nullptr;
  record.update({{"Problem", entry.number},
                 {"Provider", row.role == Role::Peer ? peer_name(problem.operation) : "CUTLASS"},
                 {"OperationKind", word_for(problem.operation)},
                 {"Operation", operation_name(entry, row)},
                 {"Disposition", kDispositions[static_cast<int>(row.disposition)]},
                 {"Status", refused                                  ? "not_supported"
                            : row.disposition == Disposition::Failed ? "internal"
                                                                     : "success"},
                 {"operand_sets", row.operand_sets > 0 ? Record(row.operand_sets) : Record()},
                 {"Screened_Runtime", measured(row.screened_microseconds / 1000)},
                 {fmt::format("{}_Runtime", peer_name(problem.operation)), measured(row.peer_microseconds / 1000)},
                 {"Ratio", measured(row.ratio())},
                 {"Runtime", measured(row.microseconds / 1000)}});
  add_problem(problem, record);
  if (row.planned()) add_kernel(problem, row, machine, record);
  if (!entry.split_k_mode.empty()) record["split_k_mode"] = entry.split_k_mode;
  if (row.microseconds > 0) {
    record["GB/s"] = problem.bytes() / row.microseconds * 1e6 / 0x1p30;
    record["GFLOPs"] = problem.flops() / row.microseconds / 1000;
  }
  return record;
}

std::string arguments_of(OperationKind kind, const Record& record) {
  std::vector<std::string> flags;
  if (kind != OperationKind::Gemm) flags.push_back("--operation=" + word_for(kind));
  const auto add = [&](const std::string& name) {
    if (record.contains(name) && !record[name].is_null())
      flags.push_back(fmt::format("--{}={}", name, to_text(record[name])));
  };
  for (const ProblemField& field : problem_fields(kind)) add(field.name);
  for (const library::ConfigField& field : library::config_fields().subspan(1)) {
    if (record[field.name] != 0) add(field.name);
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

std::string to_text(const Record& value) {
  if (value.is_number_float()) return fmt::format("{:.7g}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

}  // namespace kukri::profiler
