#include "compiler.h"

#include "digest.h"
#include "disk_cache.h"

namespace kukri::library::internal {

Status cached_image(const Compiler& compiler, const Source& source, int arch, Image& image) {
  static DiskCache cache = DiskCache::from_environment();
  // Compilers take text up to the first NUL.
  if (source.text.find('\0') != std::string::npos)
    return {StatusCode::InvalidArgument, "the text of the epilogue has a NUL character in it"};
  const std::string key = digest(digest(compiler.identity(arch)) + digest(source.kernel) + source.text);
  if (const auto entry = cache.load(key)) {
    const std::size_t log_end = entry->find('\0');
    image = {.code = entry->substr(log_end + 1), .log = entry->substr(0, log_end)};
    return {};
  }
  KUKRI_TRY(compiler.compile(source, arch, image));
  cache.store(key, image.log + '\0' + image.code);
  return {};
}

Status compile_error(const std::string& log) {
  const std::size_t error = log.find("error");
  const std::size_t line = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  return {StatusCode::CompileError, "could not compile the kernel: %s", log.c_str() + line};
}

}  // namespace kukri::library::internal
