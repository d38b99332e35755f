// The constructors of Tensor and EagerTensor, whose __init__ only fills four slots.
#include "speedups.h"

static PyObject* construct(PyObject* type, PyObject* third, PyObject* const* args) {
  PyObject* slots[] = {names.scope, names.owner, third, names.dtype};
  Ref tensor = PyType_GenericAlloc((PyTypeObject*)type, 0);
  for (int i = 0; tensor && i < 4; i++) {
    if (PyObject_GenericSetAttr(tensor, slots[i], args[i])) return NULL;
  }
  return Py_XNewRef(tensor);
}

// Tensor(scope, owner, output, dtype)
PY_FUNCTION(Tensor) {
  return has_args(4, arg_count) ? construct(py.Tensor, names.output, args) : NULL;
}

// EagerTensor(scope, owner, handle, dtype)
PY_FUNCTION(EagerTensor) {
  return has_args(4, arg_count) ? construct(py.EagerTensor, names.handle, args) : NULL;
}
