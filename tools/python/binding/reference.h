/// @file
/// Python's objects under C++'s rules of ownership and errors.
#pragma once

#include <Python.h>

#include <memory>

namespace kukri::python {

/// Python's error indicator has been set.
struct Raised {};

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Reference = std::unique_ptr<PyObject, Release>;

/// Takes the new reference that a call returned.
inline Reference own(PyObject* object) {
  if (object == nullptr) throw Raised{};
  return Reference(object);
}

inline Reference call(PyObject* function) { return own(PyObject_CallNoArgs(function)); }
inline Reference attribute(PyObject* object, PyObject* name) { return own(PyObject_GetAttr(object, name)); }
inline Reference call_method(PyObject* object, PyObject* name) {
  return own(PyObject_CallMethodObjArgs(object, name, nullptr));
}

inline long long integer(PyObject* object) {
  const long long value = PyLong_AsLongLong(object);
  if (value == -1 && PyErr_Occurred() != nullptr) throw Raised{};
  return value;
}

/// Runs the body of a function that Python calls.
template <class Body>
PyObject* at_boundary(Body body) noexcept {
  try {
    return body().release();
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

}  // namespace kukri::python
