// The C implementations of functions in c/tfe_context.py.
#include "speedups.h"

// Takes ownership of all of `handles`, even on failure.
static PyObject* own_handles(TFE_TensorHandle** handles, int count, PyObject* context) {
  PyObject* list = PyList_New(count);
  for (int i = 0; i < count; i++) {
    if (!list) {
      tf.TFE_DeleteTensorHandle(handles[i]);
      continue;
    }
    PyObject* owned = own_handle(handles[i], context);
    if (!owned || PyList_SetItem(list, i, owned)) Py_CLEAR(list);
  }
  return list;
}

static bool add_inputs(TFE_Op* op, PyObject* operands, TF_Status* status) {
  Ref tensors = PySequence_Tuple(operands);
  if (!tensors) return false;
  for (Py_ssize_t i = 0, count = PyTuple_Size(tensors); i < count; i++) {
    TFE_TensorHandle* pointer;
    Ref handle = ATTR(PyTuple_GetItem(tensors, i), handle);
    if (!handle || !unwrap_handle(handle, &pointer)) return false;
    tf.TFE_OpAddInput(op, pointer, status);
  }
  return true;
}

// As ReusableOp.reset.
static bool reset(TFE_Op* op, PyObject* reusable, TF_Status* status) {
  const char *op_type, *device;
  PyObject* pairs;
  Ref call = ATTR(reusable, call);
  if (!call || !PyArg_ParseTuple(call, "yyO", &op_type, &device, &pairs)) return false;
  Array(EncodedAttr) attrs = read_attrs(pairs);
  if (!attrs) return false;
  tf.TFE_OpReset(op, op_type, device, status);
  if (!succeeded(status)) return false;
  for (EncodedAttr* each = attrs; each->name; each++) {
    tf.TFE_OpSetAttrValueProto(op, each->name, each->value, each->size, status);
  }
  return true;
}

// execute(reusable, operands, count)
PY_FUNCTION(execute) {
  if (!has_args(3, arg_count) || !connected()) return NULL;
  TFE_Op* op;
  Ref context = ATTR(args[0], context);
  Ref is_stateful = context ? ATTR(args[0], is_stateful) : NULL;
  if (!is_stateful || !unwrap_attr(args[0], names.op, &op)) return NULL;
  int count = PyLong_AsLong(args[2]), given = count;
  Array(TFE_TensorHandle*) handles = new_array(count, sizeof *handles);
  Status status = tf.TF_NewStatus();
  if (!handles || !add_inputs(op, args[1], status)) return NULL;

  Py_BEGIN_ALLOW_THREADS
  tf.TFE_Execute(op, handles, &given, status);
  Py_END_ALLOW_THREADS
  Ref outputs = succeeded(status) ? own_handles(handles, count, context) : NULL;
  if (!outputs) return NULL;
  bool needs_reset = is_stateful == Py_True || tf.TFE_OpGetFlatInputCount(op, status);
  return !needs_reset || reset(op, args[0], status) ? Py_NewRef(outputs) : NULL;
}

// new_handle(context, array, dtype)
PY_FUNCTION(new_handle) {
  if (!has_args(3, arg_count) || !connected()) return NULL;
  __attribute__((cleanup(drop_input))) InputTensor input = {0};
  Ref context = ATTR(args[0], pointer);
  if (!context || !make_input(args[1], args[2], &input)) return NULL;
  Status status = tf.TF_NewStatus();
  TFE_TensorHandle* handle = tf.TFE_NewTensorHandle(input.tensor, status);
  return succeeded(status) ? own_handle(handle, context) : NULL;
}

// value_of(handle, dtype)
PY_FUNCTION(value_of) {
  if (!has_args(2, arg_count) || !connected()) return NULL;
  TFE_TensorHandle* handle;
  Ref element = ATTR(args[1], numpy);  // Raises for an opaque dtype.
  int code = element ? code_of(args[1]) : -1;
  if (code < 0 || !unwrap_handle(args[0], &handle)) return NULL;
  if (code != tf.TFE_TensorHandleDataType(handle)) {
    return CALL(py.value_of, args[0], args[1]);
  }
  Status status = tf.TF_NewStatus();
  TF_Tensor* tensor;
  Py_BEGIN_ALLOW_THREADS
  tensor = tf.TFE_TensorHandleResolve(handle, status);
  Py_END_ALLOW_THREADS
  return succeeded(status) ? take_value(tensor, args[1]) : NULL;
}
