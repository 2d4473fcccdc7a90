// The path of a warm call from Python to `kukri_plan_launch()`. `_shortcuts.py` tells it what to do.
//
// It uses Python's stable ABI and asks tensors through their methods, so one build serves every Python and PyTorch.
#include <kukri.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "reference.h"

namespace kukri::python {
namespace {

using Arguments = std::span<PyObject* const>;

/// What `configure()` has been given, and the names of what tensors are asked. They live as long as the process.
struct {
  decltype(&kukri_plan_launch) launch;
  PyObject *tensor, *parameter, *float32;
  PyObject *records_gradients, *is_profiled, *allows_tf32, *current_device, *current_stream;
  PyObject *data_ptr, *dtype, *get_device, *is_complex, *is_conj, *is_neg, *is_zero, *requires_grad, *shape, *stride;
} torch;

/// `Places` in `_c_api.py`: the arguments of a launch, and the lists that they point to.
struct Places {
  kukri_launch_args args;
  const void* inputs[16];
  void* reductions[2];
  const void* reduction_columns[2];
};

/// The items of a `Shortcut` in `_shortcuts.py`.
enum Item { kOwner, kPlan, kPlaces, kSources, kAllocators, kResults };

/// One of its sources: the address at `offset` in `Places` lies `distance` bytes into tensor number `tensor`.
struct Source {
  long long offset;
  long long tensor;
  long long distance;
};

bool is_tensor(PyObject* object) { return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(torch.tensor)); }
bool is_true(const Reference& flag) { return flag.get() == Py_True; }
long long address_of(PyObject* tensor) { return integer(call_method(tensor, torch.data_ptr).get()); }

/// Visits each argument, or its items if it is a list.
template <class Visit>
void for_each_leaf(Arguments arguments, Visit visit) {
  for (PyObject* const argument : arguments) {
    if (!PyList_CheckExact(argument)) {
      visit(argument);
      continue;
    }
    for (Py_ssize_t i = 0; i < PyList_Size(argument); ++i) visit(PyList_GetItem(argument, i));
    visit(Py_Ellipsis);
  }
}

/// All that tells calls apart, and the addresses of their tensors, which do not.
class Traits {
 public:
  explicit Traits(Arguments arguments) {
    words_.reserve(64);
    addresses_.reserve(16);
    for_each_leaf(arguments, [&](PyObject* leaf) {
      if (leaf == Py_None) return words_.push_back(kNone);
      if (is_tensor(leaf)) return add_tensor(leaf);
      words_.push_back(kOther);
      others_.push_back(leaf);
    });
    words_.push_back(is_true(call(torch.is_profiled)));
  }

  Reference key() const {
    Reference key = own(PyTuple_New(1 + std::ssize(others_)));
    const auto bytes = std::as_bytes(std::span(words_));
    PyTuple_SetItem(
        key.get(), 0,
        own(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes))).release());
    for (int i = 0; i < std::ssize(others_); ++i) PyTuple_SetItem(key.get(), 1 + i, Py_NewRef(others_[i]));
    return key;
  }

  std::vector<long long>& addresses() { return addresses_; }

 private:
  static constexpr long long kNone = -1;
  static constexpr long long kOther = -2;
  static constexpr long long kLargestOffset = 1LL << 40;

  void add_tensor(PyObject* tensor) {
    const long long address = address_of(tensor);
    const Reference dtype = attribute(tensor, torch.dtype);
    const Reference device = call_method(tensor, torch.get_device);
    // A shortcut cannot tell two arguments at one address apart, so it only serves calls where they meet again.
    const long long twin = std::ranges::find(addresses_, address) - addresses_.begin();
    const bool is_complex = is_true(attribute(dtype.get(), torch.is_complex));
    // A tensor of zeros has no memory, so its address is its offset.
    const bool is_zero = address < kLargestOffset && is_true(call_method(tensor, torch.is_zero));
    words_.insert(words_.end(), {twin, address == 0 ? -1 : address % 16, reinterpret_cast<long long>(dtype.get()),
                                 integer(device.get()), is_true(call_method(tensor, torch.is_neg)),
                                 is_complex && is_true(call_method(tensor, torch.is_conj)), is_zero});
    add_tuple(attribute(tensor, torch.shape));
    add_tuple(call_method(tensor, torch.stride));
    if (addresses_.empty()) add_state(dtype.get(), device.get());
    addresses_.push_back(address);
  }

  void add_tuple(const Reference& tuple) {
    const Py_ssize_t size = PyTuple_Size(tuple.get());
    if (size < 0) throw Raised{};
    words_.push_back(size);
    for (Py_ssize_t i = 0; i < size; ++i) words_.push_back(integer(PyTuple_GetItem(tuple.get(), i)));
  }

  void add_state(PyObject* dtype, PyObject* device) {
    if (dtype == torch.float32) words_.push_back(is_true(call(torch.allows_tf32)));
    if (integer(device) < 0) return;
    words_.push_back(integer(call(torch.current_device).get()));
    words_.push_back(integer(own(PyObject_CallFunctionObjArgs(torch.current_stream, device, nullptr)).get()));
  }

  std::vector<long long> words_;
  std::vector<PyObject*> others_;
  std::vector<long long> addresses_;
};

template <class T>
std::span<const T> bytes_as(PyObject* bytes) {
  return {reinterpret_cast<const T*>(PyBytes_AsString(bytes)), PyBytes_Size(bytes) / sizeof(T)};
}

/// Allocates the results and the workspace, and launches. Returns null if the launch is refused.
Reference follow(PyObject* shortcut, std::vector<long long>& addresses) {
  const auto item = [&](Item number) { return PyTuple_GetItem(shortcut, number); };
  const Py_ssize_t count = PyTuple_Size(item(kAllocators));
  const Reference made = own(PyTuple_New(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyTuple_SetItem(made.get(), i, call(PyTuple_GetItem(item(kAllocators), i)).release());
    addresses.push_back(address_of(PyTuple_GetItem(made.get(), i)));
  }

  Places places = bytes_as<Places>(item(kPlaces))[0];
  places.args.inputs = places.inputs;
  places.args.reductions = places.reductions;
  places.args.reduction_columns = places.reduction_columns;
  for (const auto [offset, tensor, distance] : bytes_as<Source>(item(kSources))) {
    const long long address = addresses[tensor] + distance;
    std::memcpy(reinterpret_cast<char*>(&places) + offset, &address, sizeof address);
  }
  const auto* const plan = static_cast<const kukri_plan*>(PyLong_AsVoidPtr(item(kPlan)));

  // A launch blocks while the GPU's queue is full.
  PyThreadState* const thread = PyEval_SaveThread();
  const kukri_status status = torch.launch(plan, &places.args);
  PyEval_RestoreThread(thread);
  if (status != KUKRI_SUCCESS) return nullptr;
  const long long results = integer(item(kResults));
  return own(results == 1 ? Py_NewRef(PyTuple_GetItem(made.get(), 0)) : PyTuple_GetSlice(made.get(), 0, results));
}

/// Null if there is no shortcut, or it fails. Nothing has then been launched.
Reference try_shortcut(PyObject* table, Arguments arguments) {
  try {
    Traits traits(arguments);
    PyObject* const found = PyDict_GetItemWithError(table, traits.key().get());
    if (found != nullptr) return follow(own(Py_NewRef(found)).get(), traits.addresses());
  } catch (const Raised&) {  // NOLINT(bugprone-empty-catch): the long way meets the same error, and explains it.
  }
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) throw Raised{};
  PyErr_Clear();
  return nullptr;
}

/// run(table, long_way, *arguments)
PyObject* run(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) {
  return at_boundary([&] {
    const Arguments arguments = Arguments(given, count).subspan(2);
    if (Reference result = try_shortcut(given[0], arguments)) return result;
    const Reference tuple = own(PyTuple_New(count - 2));
    for (int i = 0; i < count - 2; ++i) PyTuple_SetItem(tuple.get(), i, Py_NewRef(arguments[i]));
    return own(PyObject_CallObject(given[1], tuple.get()));
  });
}

/// key(*arguments)
PyObject* key(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) {
  return at_boundary([&] { return Traits(Arguments(given, count)).key(); });
}

/// classify(*arguments) is 2 if a tensor is of a subclass, else 1 if autograd records one, else 0.
PyObject* classify(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count) {
  return at_boundary([&] {
    const bool records = is_true(call(torch.records_gradients));
    int kind = 0;
    for_each_leaf(Arguments(given, count), [&](PyObject* leaf) {
      const auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(leaf));
      if (type != torch.tensor && type != torch.parameter) {
        if (is_tensor(leaf)) kind = 2;
      } else if (records && kind == 0 && is_true(attribute(leaf, torch.requires_grad))) {
        kind = 1;
      }
    });
    return own(PyLong_FromLong(kind));
  });
}

/// configure(the address of kukri_plan_launch, the size of Places, and the objects of `torch` in their order)
PyObject* configure(PyObject* /*module*/, PyObject* arguments) {
  return at_boundary([&] {
    PyObject* launch = nullptr;
    Py_ssize_t size = 0;
    if (PyArg_ParseTuple(arguments, "OnOOOOOOOO", &launch, &size, &torch.tensor, &torch.parameter, &torch.float32,
                         &torch.records_gradients, &torch.is_profiled, &torch.allows_tf32, &torch.current_device,
                         &torch.current_stream) == 0)
      throw Raised{};
    if (size != sizeof(Places)) {
      PyErr_SetString(PyExc_ImportError, "kukri: the binding and the Python package are of different builds");
      throw Raised{};
    }
    Py_INCREF(arguments);
    torch.launch = reinterpret_cast<decltype(torch.launch)>(PyLong_AsVoidPtr(launch));
    const std::pair<PyObject**, const char*> names[] = {{&torch.data_ptr, "data_ptr"},
                                                        {&torch.dtype, "dtype"},
                                                        {&torch.get_device, "get_device"},
                                                        {&torch.is_complex, "is_complex"},
                                                        {&torch.is_conj, "is_conj"},
                                                        {&torch.is_neg, "is_neg"},
                                                        {&torch.requires_grad, "requires_grad"},
                                                        {&torch.is_zero, "_is_zerotensor"},
                                                        {&torch.shape, "shape"},
                                                        {&torch.stride, "stride"}};
    for (const auto& [place, name] : names) *place = own(PyUnicode_InternFromString(name)).release();
    return own(Py_NewRef(Py_None));
  });
}

PyMethodDef fast_method(const char* name, PyObject* (*function)(PyObject*, PyObject* const*, Py_ssize_t)) {
  // NOLINTNEXTLINE(bugprone-casting-through-void): Python calls it with the type that the flag names.
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(function)), METH_FASTCALL};
}

PyMethodDef methods[] = {fast_method("run", run),
                         fast_method("key", key),
                         fast_method("classify", classify),
                         {"configure", configure, METH_VARARGS},
                         {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kukri_binding", nullptr, 0, methods};

}  // namespace
}  // namespace kukri::python

// NOLINTNEXTLINE(readability-identifier-naming)
PyMODINIT_FUNC PyInit_kukri_binding() { return PyModuleDef_Init(&kukri::python::definition); }
