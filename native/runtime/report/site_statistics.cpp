#include "runtime/report/site_statistics.h"

namespace sunda {

CallCosts& CallCosts::operator+=(const CallCosts& other) {
  walk += other.walk;
  copy += other.copy;
  kernel += other.kernel;
  commit += other.commit;
  bytesCopied += other.bytesCopied;
  compile += other.compile;
  resume += other.resume;
  jvm += other.jvm;
  return *this;
}

}  // namespace sunda
