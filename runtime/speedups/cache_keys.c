// The C implementation of cache_key, in core/arguments.py. None means no key.
#include "speedups.h"

static bool is_a(PyObject* value, PyObject* type) {
  return PyObject_TypeCheck(value, (PyTypeObject*)type);
}

static bool is_list(PyObject* value) {
  return PyList_CheckExact(value) || PyTuple_CheckExact(value);
}

static PyObject* input_kind(PyObject* value, PyObject* owner, int depth);

// Stores the kind of each of `values`, a tuple, at the start of `kinds`; returns `kinds`.
static PyObject* input_kinds(PyObject* values, PyObject* owner, int depth, PyObject* kinds) {
  for (Py_ssize_t i = 0, count = PyTuple_Size(values); i < count; i++) {
    PyObject* kind = input_kind(PyTuple_GetItem(values, i), owner, depth);
    if (!kind || kind == Py_None) return kind;
    PyTuple_SetItem(kinds, i, kind);
  }
  return Py_NewRef(kinds);
}

static PyObject* list_kind(PyObject* list, PyObject* owner, int depth) {
  if (depth == PyTuple_Size(py.LIST_LIMITS) ||
      PyObject_Size(list) > PyLong_AsLong(PyTuple_GetItem(py.LIST_LIMITS, depth))) {
    return NONE;
  }
  Ref items = PySequence_Tuple(list);
  Ref kinds = items ? PyTuple_New(PyTuple_Size(items)) : NULL;
  return kinds ? input_kinds(items, owner, depth + 1, kinds) : NULL;
}

static PyObject* input_kind(PyObject* value, PyObject* owner, int depth) {
  if (is_a(value, py.Tensor)) {
    Ref its_owner = ATTR(value, owner);
    if (!its_owner) return NULL;
    return its_owner == owner ? ATTR(value, dtype) : NONE;
  }
  if (is_list(value)) return list_kind(value, owner, depth);
  bool is_array = Py_IS_TYPE(value, (PyTypeObject*)py.ndarray);
  Ref dtype = is_array ? ATTR(value, dtype) : NULL;
  if (is_array && !dtype) return NULL;
  Ref kind = is_array ? ATTR(dtype, type) : PyObject_Type(value);
  int is_known = kind ? PySet_Contains(py.HOST_TYPES, kind) : -1;
  return is_known < 0 ? NULL : Py_NewRef(is_known ? kind : Py_None);
}

// Whether its type is one of _DISTINCT_TYPES.
static bool is_distinct(PyObject* value) {
  return PyLong_CheckExact(value) || PyUnicode_CheckExact(value) || value == Py_None ||
         is_a(value, py.DType);
}

static PyObject* attr_key(PyObject* value) {
  PyObject* kind = (PyObject*)Py_TYPE(value);
  if (is_distinct(value) || PyBool_Check(value)) return PyTuple_Pack(2, kind, value);
  if (PyFloat_CheckExact(value)) {
    double number = PyFloat_AsDouble(value);
    Ref bits = PyBytes_FromStringAndSize((char*)&number, sizeof number);
    return bits ? PyTuple_Pack(2, kind, bits) : NULL;
  }
  if (!is_list(value)) return NONE;
  Ref items = PySequence_Tuple(value);
  if (!items) return NULL;
  for (Py_ssize_t i = 0, count = PyTuple_Size(items); i < count; i++) {
    if (!is_distinct(PyTuple_GetItem(items, i))) return NONE;
  }
  return PyTuple_Pack(2, kind, items);
}

// cache_key(owner, inputs, attrs)
PY_FUNCTION(cache_key) {
  if (!has_args(3, arg_count)) return NULL;
  Ref inputs = PySequence_Tuple(args[1]);
  Ref attrs = inputs ? PySequence_Tuple(args[2]) : NULL;
  if (!attrs) return NULL;
  Py_ssize_t input_count = PyTuple_Size(inputs), attr_count = PyTuple_Size(attrs);
  Ref key = PyTuple_New(input_count + attr_count);
  for (Py_ssize_t i = 0; key && i < attr_count; i++) {
    PyObject* item = attr_key(PyTuple_GetItem(attrs, i));
    if (!item || item == Py_None) return item;
    PyTuple_SetItem(key, input_count + i, item);
  }
  return key ? input_kinds(inputs, args[0], 0, key) : NULL;
}
