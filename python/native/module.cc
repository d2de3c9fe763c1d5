// This is the call path of a tuned kernel. All else is in Python, which teaches a Dispatcher the
// launch for each kind of call that it has not seen.

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <memory>
#include <unordered_map>

#include "python/native/launch.h"

namespace warpsweep::python {
namespace {

using Fields = std::vector<std::tuple<std::string, size_t, uint8_t, uint8_t>>;

struct Call {
  std::vector<Argument> arguments;
  size_t streamed = SIZE_MAX;  // The library of this array gives the stream.

  explicit Call(const nb::tuple& objects) {
    arguments.reserve(objects.size());
    for (const nb::handle object : objects) {
      const Argument& argument = arguments.emplace_back(ReadArgument(object));
      if (streamed == SIZE_MAX && argument.array() && argument.reader->route != Route::kOwn)
        streamed = arguments.size() - 1;
    }
  }

  void Run(const Launch& launch, const nb::tuple& objects) const {
    launch.Run(arguments,
               streamed == SIZE_MAX ? nullptr : StreamOf(objects[streamed], arguments[streamed]));
  }
};

// Launches by the kind of a call: its types, devices and alignment, and the values of its key.
class Dispatcher {
 public:
  // Says which arguments are of the key. Unless `direct`, Python must first flatten a call's own.
  void Configure(std::vector<bool> keyed, bool direct) {
    keyed_ = std::move(keyed);
    direct_ = direct;
    launches_.clear();
  }

  bool direct() const { return direct_; }

  void Add(const nb::tuple& objects, const Launch& launch) {
    if (objects.size() != keyed_.size() || objects.size() != launch.fields.size())
      throw nb::value_error("a launch needs a field for each argument");
    launches_[KindOf(Call(objects))] = std::make_shared<Launch>(launch);
  }

  // Returns false, and does nothing, for a call of an unknown kind.
  bool Run(const nb::tuple& objects) const {
    if (objects.size() != keyed_.size()) return false;
    const Call call(objects);
    const auto found = launches_.find(KindOf(call));
    if (found == launches_.end()) return false;
    // Asking for the stream may let another thread replace the launch.
    const std::shared_ptr<const Launch> launch = found->second;
    call.Run(*launch, objects);
    return true;
  }

 private:
  std::string KindOf(const Call& call) const {
    std::string kind;
    kind.reserve(17 * call.arguments.size() + 1);
    const auto add = [&](const auto& value) {
      kind.append(reinterpret_cast<const char*>(&value), sizeof value);
    };
    uint64_t addresses = 256;
    for (size_t a = 0; a < call.arguments.size(); ++a) {
      const Argument& argument = call.arguments[a];
      add(argument.array() ? Route::kOwn : argument.reader->route);
      if (argument.array()) {
        add(argument.device);
        add(argument.type);
        add(argument.contiguous);
        addresses |= static_cast<uint64_t>(argument.whole);
      } else if (keyed_[a]) {
        add(argument.real);
        add(static_cast<uint64_t>(argument.whole));
      }
    }
    add(static_cast<uint8_t>(std::countr_zero(addresses)));
    return kind;
  }

  std::vector<bool> keyed_;
  bool direct_ = false;
  std::unordered_map<std::string, std::shared_ptr<const Launch>> launches_;
};

// This is a type's slot, since a bound method would cost as much again as all the rest.
PyObject* CallDispatcher(PyObject* self, PyObject* arguments, PyObject* keywords) {
  try {
    const Dispatcher& dispatcher = *nb::inst_ptr<Dispatcher>(self);
    const bool plain = keywords == nullptr || PyDict_Size(keywords) == 0;
    if (nb::inst_ready(self) && plain && dispatcher.direct() &&
        dispatcher.Run(nb::borrow<nb::tuple>(arguments)))
      return nb::none().release().ptr();
    return PyObject_Call(nb::getattr(self, "_call_slowly").ptr(), arguments, keywords);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::overflow_error& error) {
    PyErr_SetString(PyExc_OverflowError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void MakeLaunch(Launch* self, uintptr_t function, uintptr_t context, std::array<unsigned, 3> grid,
                std::array<unsigned, 3> block, std::vector<unsigned> cluster, unsigned shared_bytes,
                bool cooperative, const nb::bytes& parameters, std::vector<size_t> offsets,
                const Fields& fields) {
  Launch launch{std::bit_cast<CUfunction>(function),
                std::bit_cast<CUcontext>(context),
                grid,
                block,
                std::move(cluster),
                shared_bytes,
                cooperative,
                std::string(parameters.c_str(), parameters.size()),
                std::move(offsets)};
  for (const auto& [name, offset, code, bits] : fields) {
    if (bits > 64 || offset + bits / 8 > parameters.size())
      throw nb::value_error("a field lies outside the parameters");
    launch.fields.push_back({name, offset, code, bits});
  }
  if (!launch.cluster.empty()) launch.cluster.resize(3, 1);
  new (self) Launch(std::move(launch));
}

void RunOnce(const Launch& launch, const nb::tuple& objects) {
  if (objects.size() != launch.fields.size())
    throw nb::value_error("a launch needs a field for each argument");
  Call(objects).Run(launch, objects);
}

nb::object Describe(nb::handle object) {
  const Argument array = ReadArgument(object);
  if (!array.array()) return nb::none();
  return nb::make_tuple(static_cast<uint64_t>(array.whole), array.bytes, array.type.code,
                        array.type.bits, array.device.type, array.device.id, array.contiguous);
}

uintptr_t StreamOfCall(const nb::tuple& objects) {
  const Call call(objects);
  if (call.streamed == SIZE_MAX) return 0;
  return reinterpret_cast<uintptr_t>(
      StreamOf(objects[call.streamed], call.arguments[call.streamed]));
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param,misc-use-anonymous-namespace): it is
// nanobind's.
NB_MODULE(_native, module) {
  // The readers keep Python's types and functions until the process ends.
  nb::set_leak_warnings(false);
  module.def("set_classifier", SetClassifier);
  module.def("describe", Describe, nb::arg().none());
  module.def("stream_of", StreamOfCall);
  nb::class_<Launch>(module, "Launch").def("__init__", MakeLaunch).def("run", RunOnce);
  static const std::array<PyType_Slot, 2> kSlots{
      {{Py_tp_call, reinterpret_cast<void*>(CallDispatcher)}, {0, nullptr}}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(kSlots.data()))
      .def(nb::init<>())
      .def("_configure", &Dispatcher::Configure)
      .def("_add", &Dispatcher::Add)
      .def("_run", &Dispatcher::Run);
}

}  // namespace warpsweep::python
