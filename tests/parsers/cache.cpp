// However an entry's file is damaged, the cache gives the code that was kept, or nothing.
#include "codegen/cache.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  namespace fs = std::filesystem;
  const fs::path folder = "cache-under-test";
  FuzzedDataProvider input(data, size);
  const std::string key = input.ConsumeRandomLengthString();
  const std::string code = input.ConsumeRandomLengthString();
  const sunda::codegen::Cache cache(folder);
  fs::remove_all(folder);
  cache.keep(key, code);
  if (cache.find(key) != code) std::abort();

  for (const auto& entry : fs::directory_iterator(folder)) {
    fs::resize_file(entry, input.ConsumeIntegralInRange<uintmax_t>(0, entry.file_size() + 1));
    std::fstream file(entry.path(), std::ios::binary | std::ios::in | std::ios::out);
    file.seekp(input.ConsumeIntegral<uint8_t>()) << input.ConsumeRandomLengthString();
  }
  if (cache.find(key).value_or(code) != code || cache.find(key + "?")) std::abort();
  cache.keep(key, code);
  if (cache.find(key) != code) std::abort();
  return 0;
}
