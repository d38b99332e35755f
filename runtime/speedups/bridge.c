// Access to libtensorflow's functions and cffi's objects.
#include "speedups.h"

struct Functions tf;
struct PointerTypes pointer_to;

// Two entries of cffi's C API table, which all of its compiled modules use.
enum { FROM_C_POINTER = 10, TO_C_POINTER = 11 };
static PyObject* (*from_c_pointer)(void* pointer, PyObject* type);
static void* (*to_c_pointer)(PyObject* cdata, PyObject* type);
static PyObject* ffi_gc;
static bool is_connected;

bool has_args(Py_ssize_t expected, Py_ssize_t given) {
  if (given == expected) return true;
  PyErr_Format(PyExc_TypeError, "expected %zd arguments, got %zd", expected, given);
  return false;
}

static PyObject* c_type(const char* spelling) {
  return PyObject_CallMethod(py.ffi, "typeof", "s", spelling);
}

static bool connect_to_cffi(void) {
  Ref backend = PyImport_ImportModule("_cffi_backend");
  Ref capsule = backend ? PyObject_GetAttrString(backend, "_C_API") : NULL;
  void** table = capsule ? PyCapsule_GetPointer(capsule, "cffi") : NULL;
  if (!table) return false;
  from_c_pointer = table[FROM_C_POINTER];
  to_c_pointer = table[TO_C_POINTER];
  return (ffi_gc = PyObject_GetAttrString(py.ffi, "gc")) &&
         (pointer_to.any = c_type("void*")) &&
         (pointer_to.status = c_type("TF_Status*")) &&
         (pointer_to.tensor = c_type("TF_Tensor*")) &&
         (pointer_to.node = c_type("TF_Operation*"));
}

static bool find(const char* name, void* function) {
  Ref found = PyObject_GetAttrString(py.lib, name);
  return found && unwrap(found, function);
}

// Fills `tf` from Python's `lib`, which loads the library or raises.
bool connected(void) {
#define FIND(name) &&find(#name, &tf.name)
  return is_connected || (is_connected = connect_to_cffi() FUNCTIONS(FIND));
}

// disconnect(): makes the next call look its functions up in `lib` again.
PY_FUNCTION(disconnect) {
  is_connected = false;
  return NONE;
}

// Returns `count` zeroed items, and one more that marks the end.
void* new_array(Py_ssize_t count, size_t item_size) {
  if (count < 0) return NULL;  // From a call that has failed.
  void* array = PyMem_Calloc(count + 1, item_size);
  return array ? array : PyErr_NoMemory();
}

// Stores what `cdata` points to in the pointer variable at `pointer`.
bool unwrap(PyObject* cdata, void* pointer) {
  void* address = to_c_pointer(cdata, pointer_to.any);
  memcpy(pointer, &address, sizeof address);
  return address || !PyErr_Occurred();
}

bool unwrap_attr(PyObject* object, PyObject* name, void* pointer) {
  Ref cdata = PyObject_GetAttr(object, name);
  return cdata && unwrap(cdata, pointer);
}

PyObject* wrap(void* pointer, PyObject* type) { return from_c_pointer(pointer, type); }

// On failure, the caller still owns `pointer`.
PyObject* wrap_owned(void* pointer, PyObject* type, PyObject* deleter) {
  Ref cdata = wrap(pointer, type);
  return cdata ? CALL(ffi_gc, cdata, deleter) : NULL;
}

bool succeeded(TF_Status* status) {
  if (!tf.TF_GetCode(status)) return true;
  Ref cdata = wrap(status, pointer_to.status);
  Ref error = cdata ? CALL(py.status_error, cdata) : NULL;
  if (error) PyErr_SetObject((PyObject*)Py_TYPE(error), error);
  return false;
}

// The result points into `attrs`, a tuple of pairs of bytes.
EncodedAttr* read_attrs(PyObject* attrs) {
  Py_ssize_t count = PyTuple_Size(attrs);
  EncodedAttr* read = new_array(count, sizeof *read);
  for (Py_ssize_t i = 0; read && i < count; i++) {
    PyObject* pair = PyTuple_GetItem(attrs, i);
    PyObject* value = PyTuple_GetItem(pair, 1);
    if (!value || PyBytes_AsStringAndSize(value, &read[i].value, &read[i].size) ||
        !(read[i].name = PyBytes_AsString(PyTuple_GetItem(pair, 0)))) {
      PyMem_Free(read);
      return NULL;
    }
  }
  return read;
}
