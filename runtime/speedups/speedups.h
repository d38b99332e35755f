// C implementations of the runtime's hottest functions; see _binding/base/extension.py.
//
// Each takes and returns the same objects as the Python function of its name, cffi's
// pointers included. It validates nothing about ops or values, since its callers have.
// It passes unusual cases to the Python implementation.
#pragma once

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow.h"

#define IMPLEMENTED(X) \
  X(are_bytes) X(cache_key) X(Tensor) X(add_simple_node) X(run) \
  X(EagerTensor) X(execute) X(new_handle) X(value_of)

// Objects from Python: `py.ndarray`, or a Python implementation such as `py.value_of`.
#define EXPORTED(X) IMPLEMENTED(X) \
  X(ffi) X(lib) X(deleter) X(status_error) X(new_tensor) X(take_value) \
  X(ndarray) X(empty) X(DType) X(SMALL_BYTES) X(HOST_TYPES) X(LIST_LIMITS)

// The attributes that are read: `ATTR(tensor, dtype)`.
#define NAMES(X) \
  X(arrays) X(call) X(code) X(context) X(convert) X(dtype) X(feeds) X(fetch_dtypes) \
  X(handle) X(is_stateful) X(metadata) X(next_suffix) X(numpy) X(op) X(output) \
  X(owner) X(partial) X(pointer) X(proto) X(scope) X(type)

#define AS_OBJECT(name) PyObject* name;
extern struct Exported { EXPORTED(AS_OBJECT) } py;
extern struct Names { NAMES(AS_OBJECT) } names;
extern struct PointerTypes { PyObject *any, *status, *tensor, *node; } pointer_to;

#define ATTR(object, name) PyObject_GetAttr(object, names.name)
#define CALL(...) PyObject_CallFunctionObjArgs(__VA_ARGS__, NULL)
#define NONE Py_NewRef(Py_None)  // Py_RETURN_NONE, built on 3.12, is wrong on 3.11.
#define PY_FUNCTION(name) \
  PyObject* name(PyObject* self, PyObject* const* args, Py_ssize_t arg_count)

// Variables that release what they hold at the end of their block.
#define Ref __attribute__((cleanup(drop_ref))) PyObject*
#define Status __attribute__((cleanup(drop_status))) TF_Status*
#define View __attribute__((cleanup(PyBuffer_Release))) Py_buffer
#define Array(Item) __attribute__((cleanup(drop_array))) Item*

static inline void drop_ref(PyObject** ref) { Py_XDECREF(*ref); }
static inline void drop_status(TF_Status** status) { tf.TF_DeleteStatus(*status); }
static inline void drop_array(void* array) { PyMem_Free(*(void**)array); }

// Below, false or NULL means that an exception is set, unless a comment says otherwise.

// bridge.c: access to libtensorflow's functions and cffi's objects.
bool has_args(Py_ssize_t expected, Py_ssize_t given);
bool connected(void);
PY_FUNCTION(disconnect);
void* new_array(Py_ssize_t count, size_t item_size);
bool unwrap(PyObject* cdata, void* pointer);
bool unwrap_attr(PyObject* object, PyObject* name, void* pointer);
PyObject* wrap(void* pointer, PyObject* type);
PyObject* wrap_owned(void* pointer, PyObject* type, PyObject* deleter);
bool succeeded(TF_Status* status);

typedef struct {
  char *name, *value;
  Py_ssize_t size;
} EncodedAttr;
EncodedAttr* read_attrs(PyObject* attrs);  // Ends with an item whose name is NULL.

// tensors.c: converting between arrays and TF_Tensors.
typedef struct {
  TF_Tensor* tensor;
  PyObject* owner;  // Owns the tensor, if Python created it.
} InputTensor;
bool make_input(PyObject* array, PyObject* dtype, InputTensor* input);
void drop_input(InputTensor* input);
PyObject* take_value(TF_Tensor* tensor, PyObject* dtype);
int code_of(PyObject* dtype);  // Negative on failure.

// handles.c: owning an eager result.
bool define_handle(void);
PY_FUNCTION(stop_freeing);
PyObject* own_handle(TFE_TensorHandle* pointer, PyObject* context);
bool unwrap_handle(PyObject* handle, TFE_TensorHandle** pointer);

#define DECLARE(name) PY_FUNCTION(name);
IMPLEMENTED(DECLARE)
