// The C implementation of add_simple_node, in c/tf_graph.py.
#include "speedups.h"

enum { SUFFIX_BYTES = sizeof "_9223372036854775807" };

// Returns the TF_Output of each operand, then one whose operation is NULL.
static TF_Output* read_inputs(PyObject* operands) {
  Ref tensors = PySequence_Tuple(operands);
  Py_ssize_t count = tensors ? PyTuple_Size(tensors) : -1;
  TF_Output* inputs = new_array(count, sizeof *inputs);
  for (Py_ssize_t i = 0; inputs && i < count; i++) {
    Ref output = ATTR(PyTuple_GetItem(tensors, i), output);
    PyObject* index = output ? PyTuple_GetItem(output, 1) : NULL;
    if (!index || !unwrap(PyTuple_GetItem(output, 0), &inputs[i].oper) ||
        (inputs[i].index = PyLong_AsLong(index)) < 0) {
      PyMem_Free(inputs);
      return NULL;
    }
  }
  return inputs;
}

// Writes "_12", or nothing for 0, in less time than snprintf takes.
static void write_suffix(char* end, long suffix) {
  if (suffix) *end++ = '_';
  for (long rest = suffix; rest; rest /= 10) end++;
  for (*end = '\0'; suffix; suffix /= 10) *--end = '0' + suffix % 10;
}

// As CGraph.fresh_name.
static char* fresh_name(TF_Graph* graph, PyObject* next_suffix, PyObject* base) {
  Py_ssize_t size = PyBytes_Size(base);
  char* name = size < 0 ? NULL : new_array(size + SUFFIX_BYTES, 1);
  if (!name) return NULL;
  memcpy(name, PyBytes_AsString(base), size);
  PyObject* known = PyDict_GetItem(next_suffix, base);
  long suffix = known ? PyLong_AsLong(known) : 0;
  do {
    write_suffix(name + size, suffix++);
  } while (tf.TF_GraphOperationByName(graph, name));
  Ref next = PyLong_FromLong(suffix);
  if (next && (suffix == 1 || !PyDict_SetItem(next_suffix, base, next))) return name;
  PyMem_Free(name);
  return NULL;
}

// add_simple_node(graph, op_type, base, operands, attrs)
PY_FUNCTION(add_simple_node) {
  if (!has_args(5, arg_count) || !connected()) return NULL;
  TF_Graph* graph;
  const char* op_type = PyBytes_AsString(args[1]);
  if (!op_type || !unwrap_attr(args[0], names.pointer, &graph)) return NULL;
  Array(TF_Output) inputs = read_inputs(args[3]);
  Array(EncodedAttr) attrs = inputs ? read_attrs(args[4]) : NULL;
  Ref next_suffix = attrs ? ATTR(args[0], next_suffix) : NULL;
  Array(char) name = next_suffix ? fresh_name(graph, next_suffix, args[2]) : NULL;
  if (!name) return NULL;

  // Only finishing frees a description, so nothing may fail from here until then.
  Status status = tf.TF_NewStatus();
  TF_OperationDescription* description = tf.TF_NewOperation(graph, op_type, name);
  for (TF_Output* each = inputs; each->oper; each++) tf.TF_AddInput(description, *each);
  for (EncodedAttr* each = attrs; each->name; each++) {
    tf.TF_SetAttrValueProto(description, each->name, each->value, each->size, status);
  }
  TF_Operation* node = tf.TF_FinishOperation(description, status);
  return node || succeeded(status) ? wrap(node, pointer_to.node) : NULL;
}
