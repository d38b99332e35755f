// The C implementation of run, in c/tf_run.py.
#include "speedups.h"

// The arguments of TF_SessionRun, and the tensors that are still to be freed.
typedef struct {
  TF_Session* session;
  TF_Buffer *options, *metadata;
  const char* partial;
  TF_Output *inputs, *outputs;
  const TF_Operation** targets;
  int feed_count, fetch_count, target_count;
  InputTensor* feeds;
  TF_Tensor **fed, **fetched;
} Run;

static void drop_feeds(Run* run) {
  for (int i = 0; run->feeds && i < run->feed_count; i++) drop_input(&run->feeds[i]);
  run->feed_count = 0;
}

static void drop_run(Run* run) {
  drop_feeds(run);
  for (int i = 0; run->fetched && i < run->fetch_count; i++) {
    tf.TF_DeleteTensor(run->fetched[i]);
  }
  PyMem_Free(run->feeds);
  PyMem_Free(run->fed);
  PyMem_Free(run->fetched);
}

static bool read_array(PyObject* arrays, int index, void* items, int* count) {
  PyObject* array = PyTuple_GetItem(arrays, index);
  return array && unwrap(array, items) && (*count = PyObject_Size(array)) >= 0;
}

static bool set_up(Run* run, PyObject* runner, PyObject* session, PyObject* options) {
  Ref arrays = ATTR(runner, arrays);
  return arrays && read_array(arrays, 0, &run->inputs, &run->feed_count) &&
         read_array(arrays, 1, &run->outputs, &run->fetch_count) &&
         read_array(arrays, 2, &run->targets, &run->target_count) &&
         unwrap_attr(session, names.pointer, &run->session) &&
         unwrap_attr(options, names.proto, &run->options) &&
         unwrap_attr(options, names.metadata, &run->metadata) &&
         unwrap_attr(options, names.partial, &run->partial) &&
         (run->feeds = new_array(run->feed_count, sizeof *run->feeds)) &&
         (run->fed = new_array(run->feed_count, sizeof *run->fed)) &&
         (run->fetched = new_array(run->fetch_count, sizeof *run->fetched));
}

static bool load_feeds(Run* run, PyObject* runner, PyObject* given) {
  Ref feeds = ATTR(runner, feeds);
  Ref values = feeds ? PySequence_Tuple(given) : NULL;
  if (!values) return false;
  for (int i = 0; i < run->feed_count; i++) {
    PyObject* feed = PyTuple_GetItem(feeds, i);
    PyObject* value = feed ? PyTuple_GetItem(values, i) : NULL;
    Ref convert = value ? ATTR(feed, convert) : NULL;
    Ref array = convert ? CALL(convert, value) : NULL;
    Ref dtype = array ? ATTR(feed, dtype) : NULL;
    if (!dtype || !make_input(array, dtype, &run->feeds[i])) return false;
    run->fed[i] = run->feeds[i].tensor;
  }
  return true;
}

static void call(Run* run, TF_Status* status) {
#define RUN_ARGUMENTS \
  run->inputs, run->fed, run->feed_count, run->outputs, run->fetched, run->fetch_count, \
  run->targets, run->target_count
  if (run->partial) {
    tf.TF_SessionPRun(run->session, run->partial, RUN_ARGUMENTS, status);
  } else if (run->fetch_count || run->target_count) {
    tf.TF_SessionRun(run->session, run->options, RUN_ARGUMENTS, run->metadata, status);
  }
}

static PyObject* take_results(Run* run, PyObject* runner) {
  Ref dtypes = ATTR(runner, fetch_dtypes);
  Ref results = dtypes ? PyList_New(run->fetch_count) : NULL;
  for (int i = 0; results && i < run->fetch_count; i++) {
    PyObject* dtype = PyTuple_GetItem(dtypes, i);
    if (!dtype) return NULL;
    PyObject* value = take_value(run->fetched[i], dtype);
    run->fetched[i] = NULL;
    if (!value || PyList_SetItem(results, i, value)) return NULL;
  }
  return Py_XNewRef(results);
}

// run(runner, session, values, options)
PY_FUNCTION(run) {
  if (!has_args(4, arg_count) || !connected()) return NULL;
  __attribute__((cleanup(drop_run))) Run run = {0};
  if (!set_up(&run, args[0], args[1], args[3])) return NULL;
  Py_ssize_t count = PyObject_Size(args[2]);
  if (count < 0) return NULL;
  if (count != run.feed_count) return CALL(py.run, args[0], args[1], args[2], args[3]);
  if (!load_feeds(&run, args[0], args[2])) return NULL;
  Status status = tf.TF_NewStatus();
  Py_BEGIN_ALLOW_THREADS
  call(&run, status);
  Py_END_ALLOW_THREADS
  drop_feeds(&run);  // First, so that a result sharing a feed's buffer needs no copy.
  return succeeded(status) ? take_results(&run, args[0]) : NULL;
}
