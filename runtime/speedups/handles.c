// The owner of a TFE_TensorHandle, which costs less than Python's `own`.
// See Note [Ownership under interrupts].
#include "speedups.h"

typedef struct {
  PyObject_HEAD
  TFE_TensorHandle* pointer;
  PyObject* context;  // Hidden from the cycle collector, so it is never freed first.
} Handle;

static PyTypeObject* handle_type;
static bool may_free = true;

static void drop_handle(Handle* handle) {
  if (may_free) {
    // Freeing a resource's last handle may wait for its threads.
    int code = tf.TFE_TensorHandleDataType(handle->pointer);
    bool may_wait = code == TF_RESOURCE || code == TF_VARIANT;
    PyThreadState* thread = may_wait ? PyEval_SaveThread() : NULL;
    tf.TFE_DeleteTensorHandle(handle->pointer);
    if (thread) PyEval_RestoreThread(thread);
  }
  Py_DECREF(handle->context);
  PyObject_Free(handle);
  Py_DECREF(handle_type);
}

// For `ffi.cast`.
static PyObject* address(Handle* handle) { return PyLong_FromVoidPtr(handle->pointer); }

bool define_handle(void) {
  static PyType_Slot slots[] = {{Py_tp_dealloc, drop_handle}, {Py_nb_int, address}, {0}};
  static PyType_Spec spec = {
      "genop_runtime._binding.base._speedups.Handle", sizeof(Handle),
      .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION, .slots = slots};
  return (handle_type = (PyTypeObject*)PyType_FromSpec(&spec));
}

// Takes ownership of `pointer`, even on failure. `context` is the owned TFE_Context.
PyObject* own_handle(TFE_TensorHandle* pointer, PyObject* context) {
  Handle* handle = PyObject_New(Handle, handle_type);
  if (!handle) {
    tf.TFE_DeleteTensorHandle(pointer);
    return NULL;
  }
  handle->pointer = pointer;
  handle->context = Py_NewRef(context);
  return (PyObject*)handle;
}

bool unwrap_handle(PyObject* handle, TFE_TensorHandle** pointer) {
  if (!Py_IS_TYPE(handle, handle_type)) return unwrap(handle, pointer);
  *pointer = ((Handle*)handle)->pointer;
  return true;
}

// stop_freeing()
PY_FUNCTION(stop_freeing) {
  may_free = false;
  return NONE;
}
