// The module's definition, and the function through which Python exports objects to it.
#include "speedups.h"

struct Exported py;
struct Names names;

// export_object(name, object)
static PY_FUNCTION(export_object) {
  if (!has_args(2, arg_count)) return NULL;
  const char* wanted = PyUnicode_AsUTF8AndSize(args[0], NULL);
  if (!wanted) return NULL;
#define KEEP(name) \
  if (!strcmp(wanted, #name)) return py.name = Py_NewRef(args[1]), NONE;
  EXPORTED(KEEP)
  return PyErr_Format(PyExc_ImportError, "%U is unknown: rebuild the extension", args[0]);
}

#define METHOD(name) {#name, (PyCFunction)(void (*)(void))name, METH_FASTCALL, NULL},

static PyMethodDef methods[] = {
    METHOD(export_object) METHOD(disconnect) METHOD(stop_freeing)
    IMPLEMENTED(METHOD) {0}};

static PyModuleDef module = {
    PyModuleDef_HEAD_INIT, .m_name = "_speedups", .m_size = -1, .m_methods = methods};

__attribute__((visibility("default"))) PyObject* PyInit__speedups(void) {
#define INTERN(name) \
  if (!(names.name = PyUnicode_InternFromString(#name))) return NULL;
  NAMES(INTERN)
  return define_handle() ? PyModule_Create(&module) : NULL;
}
