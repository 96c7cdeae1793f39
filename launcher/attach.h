// `sunda --attach` and `sunda --report`. Each takes the words after its command, and throws if it fails.
#pragma once

#include <span>
#include <string>

namespace sunda {

void attach(std::span<const std::string> words);
void requestReport(std::span<const std::string> words);

}  // namespace sunda
