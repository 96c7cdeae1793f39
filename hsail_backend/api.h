// The HSA runtime, opened when it is first needed and then kept for the life of the process.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/device/driver_gate.h"

// clang-format off
#define SUNDA_HSA_FUNCTIONS(X)                   \
  X(hsa_agent_get_info)                          \
  X(hsa_agent_iterate_isas)                      \
  X(hsa_amd_agent_iterate_memory_pools)          \
  X(hsa_amd_agents_allow_access)                 \
  X(hsa_amd_memory_async_copy)                   \
  X(hsa_amd_memory_lock_to_pool)                 \
  X(hsa_amd_memory_pool_allocate)                \
  X(hsa_amd_memory_pool_free)                    \
  X(hsa_amd_memory_pool_get_info)                \
  X(hsa_amd_memory_unlock)                       \
  X(hsa_amd_queue_set_priority)                  \
  X(hsa_amd_register_system_event_handler)       \
  X(hsa_amd_svm_attributes_set)                  \
  X(hsa_code_object_reader_create_from_memory)   \
  X(hsa_code_object_reader_destroy)              \
  X(hsa_executable_create_alt)                   \
  X(hsa_executable_destroy)                      \
  X(hsa_executable_freeze)                       \
  X(hsa_executable_get_symbol_by_name)           \
  X(hsa_executable_load_agent_code_object)       \
  X(hsa_executable_symbol_get_info)              \
  X(hsa_init)                                    \
  X(hsa_isa_get_info_alt)                        \
  X(hsa_iterate_agents)                          \
  X(hsa_queue_add_write_index_relaxed)           \
  X(hsa_queue_create)                            \
  X(hsa_queue_inactivate)                        \
  X(hsa_signal_create)                           \
  X(hsa_signal_destroy)                          \
  X(hsa_signal_store_screlease)                  \
  X(hsa_signal_wait_scacquire)                   \
  X(hsa_status_string)                           \
  X(hsa_system_get_info)
// clang-format on

/// Calls a function of the runtime, and throws DeviceError with its name if it fails.
#define SUNDA_HSA(function, ...) ::sunda::hsa::check(::sunda::hsa::api().function(__VA_ARGS__), #function)

namespace sunda::hsa {

struct Api {
#define SUNDA_DECLARE(name) DriverFunction<decltype(&::name)> name;
  SUNDA_HSA_FUNCTIONS(SUNDA_DECLARE)
#undef SUNDA_DECLARE
};

/// Throws DeviceError if there is no runtime, or no driver below it.
[[nodiscard]] const Api& api();

[[nodiscard]] std::string describe(hsa_status_t status);
void check(hsa_status_t status, const char* function);

/// The runtime aborts the process after a fault or a reset, unless this accepts the event.
hsa_status_t onSystemEvent(const hsa_amd_event_t* event, void* data);

/// The first fault or reset of any GPU in this process. The driver then stops the process's queues, and reports no
/// other.
[[nodiscard]] std::optional<std::string> gpuFault();

/// A callback for the runtime's iterators, whose data is a std::vector<T>.
template <class T>
hsa_status_t collect(T element, void* elements) {
  static_cast<std::vector<T>*>(elements)->push_back(element);
  return HSA_STATUS_SUCCESS;
}

}  // namespace sunda::hsa
