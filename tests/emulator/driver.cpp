// Stands in for libcuda.so.1, as far as lsdbs uses it, and is as strict as CUDA or stricter.
// __init__.py describes the cards' settings and the log. A misuse aborts the process.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "warps.hpp"

namespace {

// As in cuda.h.
enum Status {
  kSuccess = 0,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kEccError = 214,
  kLaunchTimeout = 702,
  kNotSupported = 801,
  kUnknown = 999,
};

constexpr size_t kPage = 4096;

struct Card {
  std::map<std::string, std::string> settings;
  int64_t calls = 0, launches = 0;

  int64_t operator[](const char* name) const { return std::stoll(settings.at(name)); }
};

struct Stream {
  std::deque<std::function<void()>> pending;  // done as late as it may be, so a missing wait shows

  void drain() {
    for (; !pending.empty(); pending.pop_front()) pending.front()();
  }
};

struct Function {
  const emulator::Kernel* kernel;
  unsigned most_shared = 48 << 10;
};

struct Context {
  std::shared_ptr<Card> card;
  std::map<char*, size_t> allocations;
  std::deque<Stream> streams;
  std::deque<Function> functions;
  size_t used = 0;
  Status fault = kSuccess;  // which every later call reports again
  int64_t copies_until_wrong = 0;
};

std::vector<std::shared_ptr<Card>> cards;
thread_local Context* current;
std::mutex one_kernel, one_writer;

void require(bool holds, const char* complaint) {
  if (!holds) std::fprintf(stderr, "emulated driver: %s\n", complaint), std::abort();
}

template <class... Words>
void note(const Words&... words) {
  if (const char* path = std::getenv("EMULATED_LOG")) {
    const std::lock_guard lock(one_writer);
    (std::ofstream(path, std::ios::app) << ... << words) << std::endl;
  }
}

// Counts a call on a card, and returns whether it is the one that is to fail.
bool refuses(Card& card, const char* call) {
  if (++card.calls != card["refused_call"]) return false;
  note("refusal call=", call);
  return true;
}

#define ON_CARD(device) \
  if (refuses(*cards.at(device), __func__)) return kUnknown

#define IN_CONTEXT()                              \
  require(current, "this thread has no context"); \
  if (current->fault) return current->fault;      \
  if (refuses(*current->card, __func__)) return kUnknown

size_t in_pages(size_t size) { return (size + kPage - 1) / kPage * kPage; }

void unmap(char* address, size_t size) {
  const size_t pages = in_pages(size);
  munmap(reinterpret_cast<char*>(in_pages(size_t(address) + size)) - pages, pages + kPage);
}

char* allocated(char* address, size_t size) {
  auto after = current->allocations.upper_bound(address);
  require(after-- != current->allocations.begin() && address + size <= after->first + after->second,
          "a copy leaves its allocation");
  return address;
}

int shared_bytes(const Card& card) {
  const std::map<int, int> kilobytes = {{70, 96}, {75, 64}, {80, 163}, {90, 227}, {100, 227}};
  return (kilobytes.count(card["capability"]) ? kilobytes.at(card["capability"]) : 99) << 10;
}

void run(const emulator::Kernel& kernel, const std::string& arguments, int blocks, int threads) {
  Card& card = *current->card;
  if (current->fault) return;
  if (++card.launches > card["launches"]) {
    current->fault = kEccError;
    return note("fault");
  }
  const std::lock_guard lock(one_kernel);
  const emulator::Cost cost = std::getenv("EMULATED_WITHOUT_KERNELS")
                                  ? emulator::Cost{}
                                  : emulator::run(kernel, arguments.data(), blocks, threads);
  const std::string variant = std::string(kernel.name) + "," + kernel.options;
  note("launch card=", card["uuid"], " kernel=", variant, " blocks=", blocks, " threads=", threads,
       " steps=", cost.steps, " time=", cost.time, " branches=", cost.branches);
  if (cost.branches > card["watchdog"]) current->fault = kLaunchTimeout;
  const bool is_wrong = variant.find(card.settings["wrong"]) != std::string::npos;
  current->copies_until_wrong = is_wrong ? card["wrong_copy"] : 0;
}

}  // namespace

extern "C" {

int unsupported() { return kNotSupported; }  // for all else that PyCUDA is linked to

int cuGetErrorString(int status, const char** text) {
  const std::map<int, const char*> texts = {
      {kOutOfMemory, "out of memory"},
      {kNoDevice, "no CUDA-capable device is detected"},
      {kEccError, "uncorrectable ECC error encountered"},
      {kLaunchTimeout, "the launch timed out and was terminated"},
  };
  return *text = texts.count(status) ? texts.at(status) : "unknown error", kSuccess;
}

int cuInit(unsigned) {
  const char* given = std::getenv("EMULATED_GPUS");
  std::istringstream all(given ? given : "");
  cards.clear();
  for (std::string line; std::getline(all, line, ';');) {
    auto& settings = cards.emplace_back(std::make_shared<Card>())->settings;
    std::istringstream words(line);
    for (std::string name, value; words >> name >> value;) settings[name] = value;
  }
  return cards.empty() ? int{kNoDevice} : (*cards[0])["init_status"];
}

int cuDriverGetVersion(int* version) { return *version = (*cards.at(0))["driver"], kSuccess; }
int cuDeviceGetCount(int* count) { return *count = cards.size(), kSuccess; }

int cuDeviceGet(int* device, int ordinal) {
  ON_CARD(ordinal);
  return *device = ordinal, kSuccess;
}

int cuDeviceGetName(char* name, int size, int device) {
  ON_CARD(device);
  return std::snprintf(name, size, "emulated sm_%ld", (*cards[device])["capability"]), kSuccess;
}

int cuDeviceGetUuid_v2(char* uuid, int device) {
  ON_CARD(device);
  return std::memset(uuid, (*cards[device])["uuid"], 16), kSuccess;
}

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  ON_CARD(device);
  return *bytes = (*cards[device])["memory"], kSuccess;
}

// All are on one bus, as the MIG slices of a card are.
int cuDeviceGetPCIBusId(char* id, int size, int) { return std::snprintf(id, size, "0:0:0"), 0; }

int cuDeviceComputeCapability(int* major, int* minor, int device) {
  ON_CARD(device);
  const int capability = (*cards[device])["capability"];
  return *major = capability / 10, *minor = capability % 10, kSuccess;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  ON_CARD(device);
  const Card& card = *cards[device];
  const std::map<int, int> values = {{1, card["threads"]},
                                     {16, card["multiprocessors"]},
                                     {75, card["capability"] / 10},
                                     {76, card["capability"] % 10},
                                     {97, shared_bytes(card)}};
  return *value = values.at(attribute), kSuccess;
}

int cuCtxCreate_v2(Context** context, unsigned, int device) {
  ON_CARD(device);
  require(!current, "a thread makes a second context");
  if (const char* path = std::getenv("EMULATED_CONTEXT_AFTER")) {
    while (access(path, F_OK)) usleep(1000);
  }
  *context = current = new Context;
  current->card = cards[device];
  note("context card=", (*current->card)["uuid"]);
  return kSuccess;
}

int cuCtxDetach(Context* context) {
  require(context == current, "another thread's context is detached");
  for (const auto& [address, size] : current->allocations) unmap(address, size);
  note("detach");
  delete current;
  return current = nullptr, kSuccess;
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  IN_CONTEXT();
  return *total = (*current->card)["memory"], *free = *total - current->used, kSuccess;
}

// The memory is full of rubbish, and followed by a page that faults.
int cuMemAlloc_v2(char** address, size_t size) {
  IN_CONTEXT();
  require(size > 0, "an allocation is empty");
  if (int64_t(current->used + size) > (*current->card)["memory"]) return kOutOfMemory;
  const size_t pages = in_pages(size);
  char* const start = static_cast<char*>(
      mmap(nullptr, pages + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(start, 0xCD, pages);
  mprotect(start + pages, kPage, PROT_NONE);
  *address = start + (pages - size) / 16 * 16;
  current->used += current->allocations[*address] = size;
  note("allocation bytes=", size, " used=", current->used);
  return kSuccess;
}

int cuMemFree_v2(char* address) {
  require(current, "this thread has no context");
  for (Stream& stream : current->streams) stream.drain();
  const size_t size = current->allocations.at(address);
  unmap(address, size), current->used -= size, current->allocations.erase(address);
  return current->fault;
}

int cuMemcpyHtoD_v2(char* to, const char* from, size_t size) {
  IN_CONTEXT();
  note("upload bytes=", size);
  return std::memcpy(allocated(to, size), from, size), kSuccess;
}

int cuMemcpyHtoDAsync_v2(char* to, const char* from, size_t size, Stream* stream) {
  IN_CONTEXT();
  note("streaming bytes=", size);
  std::memset(allocated(to, size), 0xCD, size);
  stream->pending.push_back([=] { std::memcpy(to, from, size); });
  return kSuccess;
}

int cuMemcpyDtoH_v2(char* to, char* from, size_t size) {
  IN_CONTEXT();
  std::memcpy(to, allocated(from, size), size);
  if (--current->copies_until_wrong == 0) to[size - 4] ^= 1, note("miscount");
  return kSuccess;
}

int cuStreamCreate(Stream** stream, unsigned) {
  IN_CONTEXT();
  return *stream = &current->streams.emplace_back(), kSuccess;
}

int cuStreamDestroy_v2(Stream*) { return current->fault; }

int cuStreamSynchronize(Stream* stream) {
  IN_CONTEXT();
  stream->drain();
  return current->fault;
}

int cuModuleLoadDataEx(Function** module, const size_t* cubin, unsigned, void*, void*) {
  IN_CONTEXT();
  static std::map<std::string, void*> libraries;
  const std::lock_guard lock(one_kernel);
  const std::string image(reinterpret_cast<const char*>(cubin + 1), *cubin);
  if (!libraries.count(image)) {
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);  // the kernel needs its warps
    const int file = memfd_create("kernel", MFD_CLOEXEC);  // it stays open, and its name taken
    require(write(file, image.data(), image.size()) == ssize_t(image.size()), "no room");
    libraries[image] = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
    if (!libraries[image]) require(false, dlerror());
  }
  const auto* kernel = static_cast<emulator::Kernel*>(dlsym(libraries[image], "emulated_kernel"));
  return *module = &current->functions.emplace_back(Function{kernel}), kSuccess;
}

int cuModuleUnload(Function*) { return current->fault; }

int cuModuleGetFunction(Function** function, Function* module, const char* name) {
  IN_CONTEXT();
  require(!std::strcmp(name, module->kernel->name), "no such function");
  return *function = module, kSuccess;
}

int cuFuncSetAttribute(Function* function, int attribute, int value) {
  IN_CONTEXT();
  require(attribute == 8 && value <= shared_bytes(*current->card), "too much shared memory");
  return function->most_shared = value, kSuccess;
}

int cuFuncSetBlockShape(Function*, int, int, int) { return current->fault; }

// `extra` is a list of keys and values: the arguments' bytes, and their size.
int cuLaunchKernel(Function* function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   Stream* stream, void**, void** extra) {
  IN_CONTEXT();
  const emulator::Kernel& kernel = *function->kernel;
  const std::string arguments(static_cast<char*>(extra[1]), *static_cast<size_t*>(extra[3]));
  require(blocks > 0 && threads % 32 == 0 && grid_y * grid_z * block_y * block_z == 1, "bad shape");
  require(arguments.size() == kernel.argument_bytes, "the arguments have the wrong size");
  require(kernel.shared_bytes <= shared && shared <= function->most_shared, "bad shared memory");
  stream->pending.push_back([=, &kernel] { run(kernel, arguments, blocks, threads); });
  return kSuccess;
}
}
