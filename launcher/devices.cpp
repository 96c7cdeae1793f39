#include "devices.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>
#include <nlohmann/json.hpp>

#include "java.h"
#include "options/device_list.h"
#include "options/parser.h"
#include "runtime/pages/page_tracker.h"

namespace sunda {
namespace {

struct Listed {
  std::string name;
  bool present = false;
  std::string text;
};

std::vector<Listed> findDevices() {
  void* library = dlopen(findLibrary().c_str(), RTLD_LAZY);
  const auto list = reinterpret_cast<ListDevices>(library ? dlsym(library, "sunda_list_devices") : nullptr);
  if (!list) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  std::vector<Listed> devices;
  list([](void* context, const char* name, bool present,
          const char* text) { static_cast<std::vector<Listed>*>(context)->push_back({name, present, text}); },
       &devices);
  return devices;
}

/// Without the device that only tests use.
std::vector<Listed> findForUsers() {
  std::vector<Listed> devices = findDevices();
  std::erase_if(devices, [](const Listed& device) { return device.name == "cpu:mirrored"; });
  return devices;
}

/// Or why each kind has none.
std::vector<Listed> gpusAmong(std::vector<Listed> devices) {
  std::erase_if(devices, [](const Listed& device) { return device.name.starts_with("cpu"); });
  if (std::ranges::any_of(devices, &Listed::present)) std::erase_if(devices, std::not_fn(&Listed::present));
  return devices;
}

/// As in GPUOffloadDevice, a kind alone stands for its first device.
std::vector<Listed> findNamed(std::span<const std::string> words) {
  Options options;
  applyArgument(options, fmt::format("-XX:GPUOffloadDevice={}", fmt::join(words, "+")));
  std::vector<Listed> all = options.devices.empty() ? findForUsers() : findDevices();
  if (options.devices.empty()) std::erase_if(all, [](const Listed& device) { return !device.present; });
  std::vector<Listed> named;
  for (const std::string& name : options.devices) {
    if (name == "gpu") {
      std::ranges::copy(gpusAmong(all), std::back_inserter(named));
      continue;
    }
    const auto found = std::ranges::find_if(all, [&](const Listed& device) {
      return device.name == name || device.name == name + ":0" || (!device.present && name.starts_with(device.name));
    });
    named.push_back(found != all.end() ? *found : Listed{name, false, "its driver lists no such device"});
  }
  return named.empty() ? all : named;
}

void print(const Listed& device, std::string_view verdict = {}) {
  fmt::print("{:<14}{}{}{}\n", device.name, device.present ? "" : "none: ", device.text, verdict);
  (void)std::fflush(stdout);  // A child's messages stand beside the device that they are about.
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "sunda-check-XXXXXX") {
    if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), "Cannot create " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code leftToTheSystem;
    std::filesystem::remove_all(path_, leftToTheSystem);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Empty if the device works.
std::string faultOf(const std::string& device) {
  const TemporaryFolder folder;
  const std::string report = folder.path() + "/report.json";
  const std::vector<std::string> words{"-XX:GPUOffloadDevice=" + device, "-XX:GPUOffloadPolicy=always",
                                       "-XX:GPUOffloadCache=off",        "-XX:GPUOffloadReport=" + report,
                                       "-XX:+GPUOffloadCheck",           "sunda.agent.MachineCheck"};
  if (!runJava(words)) return "the test program failed";
  const nlohmann::json sites = nlohmann::json::parse(std::ifstream(report)).at("sites");
  if (sites.empty()) return "this JVM offloads nothing";
  for (const nlohmann::json& site : sites) {
    if (site.at("declined").is_string()) return site.at("declined");
    if (site.at("items").at("device") == 0) return "it finished no item";
  }
  return "";
}

}  // namespace

int listDevices() {
  for (const Listed& device : findForUsers()) print(device);
  return EXIT_SUCCESS;
}

int checkDevices(std::span<const std::string> names) {
  int status = EXIT_SUCCESS;
  for (const Listed& device : names.empty() ? findForUsers() : findNamed(names)) {
    if (!device.present) {
      print(device);
      if (!names.empty()) status = EXIT_FAILURE;
    } else if (const std::string fault = faultOf(device.name); fault.empty()) {
      print(device, ": passed");
    } else {
      print(device, ": FAILED, " + fault);
      status = EXIT_FAILURE;
    }
  }
  const std::optional<std::string>& refusal = PageTracker::refusal();
  print({"page tracking", !refusal,
         refusal ? *refusal + ". Every call copies its data" : "data can stay on a GPU between calls"});
  return status;
}

}  // namespace sunda
