#pragma once

#include <memory>

#include "runtime/report/events.h"

namespace sunda::jni {

/// Null unless a JFR recording wants this kind. Until something else has started JFR, this is one look into the boot
/// loader's dictionary, and loads no class.
[[nodiscard]] std::unique_ptr<Event> beginEvent(Event::Kind kind);

}  // namespace sunda::jni
