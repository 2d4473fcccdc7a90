# Run as a script. Writes to OUTPUT a C++ function named FUNCTION that returns the headers under ROOT.
file(GLOB_RECURSE headers RELATIVE ${ROOT} ${ROOT}/kukri/*.h)
# Kernels do not depend on the host side, so a change there leaves the cache valid.
list(FILTER headers EXCLUDE REGEX "^kukri/(choice|device)/")
set(entries "")
foreach(header IN LISTS headers)
  file(READ ${ROOT}/${header} text)
  string(APPEND entries "    {\"${header}\", R\"header(${text})header\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"source.h\"

std::span<const kukri::library::internal::Header> kukri::library::internal::${FUNCTION}() {
  static constexpr Header kHeaders[] = {
${entries}  };
  return kHeaders;
}
")
