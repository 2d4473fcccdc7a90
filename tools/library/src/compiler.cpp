#include "compiler.h"

#include "digest.h"
#include "disk_cache.h"

namespace kukri::library::internal {
namespace {

DiskCache& disk_cache() {
  static DiskCache cache = DiskCache::from_environment();
  return cache;
}

std::string key_of(const Compiler& compiler, const Source& source, int arch) {
  return digest(digest(compiler.identity(arch)) + digest(source.kernel) + source.text);
}

}  // namespace

bool cache_has(const Compiler& compiler, const Source& source, int arch) {
  return disk_cache().load(key_of(compiler, source, arch)).has_value();
}

bool cache_wants(const Compiler& compiler, const Source& source, int arch) {
  return source.text.find('\0') == std::string::npos && disk_cache().wants(key_of(compiler, source, arch));
}

Status cached_image(const Compiler& compiler, const Source& source, int arch, Image& image) {
  // Compilers take text up to the first NUL.
  if (source.text.find('\0') != std::string::npos)
    return {StatusCode::InvalidArgument, "the text of the epilogue has a NUL character in it"};
  const std::string key = key_of(compiler, source, arch);
  const auto load = [&] {
    const auto entry = disk_cache().load(key);
    const std::size_t log_end = entry ? entry->find('\0') : 0;
    if (entry) image = {.code = entry->substr(log_end + 1), .log = entry->substr(0, log_end)};
    return entry.has_value();
  };
  if (load()) return {};
  const DiskCache::Claim claim(disk_cache(), key);
  if (load()) return {};
  KUKRI_TRY(compiler.compile(source, arch, image));
  disk_cache().store(key, image.log + '\0' + image.code);
  return {};
}

Status compile_error(const std::string& log) {
  const std::size_t error = log.find("error");
  const std::size_t line = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  return {StatusCode::CompileError, "could not compile the kernel: %s", log.c_str() + line};
}

}  // namespace kukri::library::internal
