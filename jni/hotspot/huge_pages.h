#pragma once

namespace sunda::jni {

/// While this lives, the parts of the heap that are touched for the first time get huge pages. One thread clears a new
/// array, and the faults of its small pages would take many times as long as a kernel that fills it.
class HugePages {
 public:
  HugePages();
  HugePages(const HugePages&) = delete;
  HugePages& operator=(const HugePages&) = delete;
  ~HugePages();
};

}  // namespace sunda::jni
