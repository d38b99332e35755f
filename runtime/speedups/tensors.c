// Moving small arrays and arrays of strings into and out of TensorFlow's memory.
// The rest goes to Python's new_tensor and take_value.
#include "speedups.h"

enum { MAX_FAST_RANK = 32 };  // What every NumPy can hold.

int code_of(PyObject* dtype) {
  Ref code = ATTR(dtype, code);
  return code ? PyLong_AsLong(code) : -1;
}

static bool has_fast_path(int code, int rank, size_t size) {
  if (!size || rank > MAX_FAST_RANK) return false;
  return code == TF_STRING || size < PyLong_AsSize_t(py.SMALL_BYTES);
}

// TensorFlow calls this, on any thread, when it no longer needs the cells.
static void free_strings(void* data, size_t size, void* unused) {
  TF_TString* cells = data;
  for (size_t i = 0; i < size / sizeof *cells; i++) tf.TF_StringDealloc(&cells[i]);
  free(cells);
}

static TF_Tensor* copy_strings(const Py_buffer* view, const int64_t* dims) {
  PyObject** items = view->buf;
  size_t count = view->len / sizeof *items;
  TF_TString* cells;
  if (posix_memalign((void**)&cells, TF_ALIGNMENT, count * sizeof *cells)) {
    return (TF_Tensor*)PyErr_NoMemory();
  }
  for (size_t i = 0; i < count; i++) {
    char* bytes;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(items[i], &bytes, &size)) {
      free_strings(cells, i * sizeof *cells, NULL);
      return NULL;
    }
    tf.TF_StringInit(&cells[i]);
    tf.TF_StringCopy(&cells[i], bytes, size);
  }
  return tf.TF_NewTensor(
      TF_STRING, dims, view->ndim, cells, count * sizeof *cells, free_strings, NULL);
}

static TF_Tensor* copy_numbers(const Py_buffer* view, const int64_t* dims, int code) {
  TF_Tensor* tensor = tf.TF_AllocateTensor(code, dims, view->ndim, view->len);
  void* data = tensor ? tf.TF_TensorData(tensor) : NULL;
  if (!data) {
    tf.TF_DeleteTensor(tensor);
    return (TF_Tensor*)PyErr_NoMemory();
  }
  memcpy(data, view->buf, view->len);
  return tensor;
}

// Creates a tensor with a copy of `array`, whose NumPy dtype must match `dtype`.
bool make_input(PyObject* array, PyObject* dtype, InputTensor* input) {
  View view = {0};
  int code = code_of(dtype);
  if (code < 0 || PyObject_GetBuffer(array, &view, PyBUF_STRIDES)) return false;
  if (!has_fast_path(code, view.ndim, view.len) || !PyBuffer_IsContiguous(&view, 'C')) {
    input->owner = CALL(py.new_tensor, array, dtype);
    return input->owner && unwrap(input->owner, &input->tensor);
  }
  int64_t dims[MAX_FAST_RANK];
  for (int axis = 0; axis < view.ndim; axis++) dims[axis] = view.shape[axis];
  input->tensor =
      code == TF_STRING ? copy_strings(&view, dims) : copy_numbers(&view, dims, code);
  return input->tensor;
}

void drop_input(InputTensor* input) {
  if (input->owner) {
    Py_DECREF(input->owner);
  } else {
    tf.TF_DeleteTensor(input->tensor);
  }
}

static PyObject* shape_of(const TF_Tensor* tensor, int rank) {
  Ref shape = PyTuple_New(rank);
  for (int axis = 0; shape && axis < rank; axis++) {
    PyObject* size = PyLong_FromLongLong(tf.TF_Dim(tensor, axis));
    if (!size || PyTuple_SetItem(shape, axis, size)) return NULL;
  }
  return Py_XNewRef(shape);
}

static bool read_strings(const TF_TString* cells, const Py_buffer* view) {
  PyObject** items = view->buf;
  for (size_t i = 0; i < view->len / sizeof *items; i++) {
    PyObject* bytes = PyBytes_FromStringAndSize(
        tf.TF_StringGetDataPointer(&cells[i]), tf.TF_StringGetSize(&cells[i]));
    if (!bytes) return false;
    Py_XDECREF(items[i]);  // None, from numpy.empty.
    items[i] = bytes;
  }
  return true;
}

static PyObject* copy_value(const TF_Tensor* tensor, PyObject* dtype, int code, int rank) {
  View view = {0};
  Ref shape = shape_of(tensor, rank);
  Ref element = shape ? ATTR(dtype, numpy) : NULL;
  Ref array = element ? CALL(py.empty, shape, element) : NULL;
  if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)) return NULL;
  if (code != TF_STRING) {
    memcpy(view.buf, tf.TF_TensorData(tensor), view.len);
  } else if (!read_strings(tf.TF_TensorData(tensor), &view)) {
    return NULL;
  }
  return rank ? Py_NewRef(array) : PyObject_GetItem(array, shape);
}

// Takes ownership of `tensor`, even on failure.
PyObject* take_value(TF_Tensor* tensor, PyObject* dtype) {
  int code = code_of(dtype), rank = tf.TF_NumDims(tensor);
  PyObject* value = NULL;
  if (code >= 0 && has_fast_path(code, rank, tf.TF_TensorByteSize(tensor))) {
    value = copy_value(tensor, dtype, code, rank);
  } else if (code >= 0) {
    Ref function = PyObject_GetAttrString(py.lib, "TF_DeleteTensor");
    Ref deleter = function ? CALL(py.deleter, function) : NULL;
    Ref owned = deleter ? wrap_owned(tensor, pointer_to.tensor, deleter) : NULL;
    if (owned) return CALL(py.take_value, owned, dtype);
  }
  tf.TF_DeleteTensor(tensor);
  return value;
}

// are_bytes(items), of values/host.py
PY_FUNCTION(are_bytes) {
  View view = {0};
  if (!has_args(1, arg_count)) return NULL;
  if (PyObject_GetBuffer(args[0], &view, PyBUF_SIMPLE)) return NULL;
  PyObject** items = view.buf;
  size_t count = view.len / sizeof *items, i = 0;
  while (i < count && items[i] && PyBytes_CheckExact(items[i])) i++;
  return PyBool_FromLong(i == count);
}
