// What the C API costs with no Python at all. Each public function gives the seconds
// that one of its `calls` took.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

void TFE_OpReset(TFE_Op*, const char*, const char*, TF_Status*);

static const float kValues[4] = {1, 2, 3, 4};
static const int64_t kDims[1] = {4};
static TF_Status* status;

__attribute__((constructor)) static void set_up(void) { status = TF_NewStatus(); }

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "%s\n", TF_Message(status));
    exit(1);
  }
}

static TF_Tensor* new_tensor(void) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, kDims, 1, sizeof kValues);
  memcpy(TF_TensorData(tensor), kValues, sizeof kValues);
  return tensor;
}

static TF_Output finish(TF_OperationDescription* node) {
  TF_Output output = {TF_FinishOperation(node, status), 0};
  check();
  return output;
}

static TF_Output placeholder(TF_Graph* graph) {
  TF_OperationDescription* node = TF_NewOperation(graph, "Placeholder", "x");
  TF_SetAttrType(node, "dtype", TF_FLOAT);
  TF_SetAttrShape(node, "shape", kDims, 1);
  return finish(node);
}

static TF_Output add(TF_Graph* graph, TF_Output x, int number) {
  char name[32];
  snprintf(name, sizeof name, "AddV2_%d", number);
  TF_OperationDescription* node = TF_NewOperation(graph, "AddV2", name);
  TF_AddInput(node, x);
  TF_AddInput(node, x);
  return finish(node);
}

double add_nodes(int calls) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = placeholder(graph);
  double start = now();
  for (int i = 0; i < calls; i++) add(graph, x, i);
  double seconds = now() - start;
  TF_DeleteGraph(graph);
  return seconds / calls;
}

static double run(int calls, const char* config, size_t size) {
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = placeholder(graph), y = add(graph, x, 0);
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_SetConfig(options, config, size, status);
  TF_Session* session = TF_NewSession(graph, options, status);
  check();
  double start = 0;
  for (int i = -1; i < calls; i++) {
    if (i == 0) start = now();
    TF_Tensor *feed = new_tensor(), *result;
    TF_SessionRun(session, NULL, &x, &feed, 1, &y, &result, 1, NULL, 0, NULL, status);
    check();
    TF_DeleteTensor(feed);
    TF_DeleteTensor(result);
  }
  double seconds = now() - start;
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  return seconds / calls;
}

double run_in_pool(int calls) { return run(calls, "", 0); }

double run_in_caller(int calls) {
  // A ConfigProto with inter_op_parallelism_threads = -1.
  static const char config[] = "\x28\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
  return run(calls, config, sizeof config - 1);
}

double add_eagerly(int calls) {
  static TFE_TensorHandle* x;
  static TFE_Op* op;
  if (!op) {
    x = TFE_NewTensorHandle(new_tensor(), status);
    op = TFE_NewOp(TFE_NewContext(TFE_NewContextOptions(), status), "AddV2", status);
    check();
  }
  double start = now();
  for (int i = 0; i < calls; i++) {
    TFE_TensorHandle* result;
    int count = 1;
    TFE_OpReset(op, "AddV2", "", status);
    TFE_OpAddInput(op, x, status);
    TFE_OpAddInput(op, x, status);
    TFE_Execute(op, &result, &count, status);
    check();
    TFE_DeleteTensorHandle(result);
  }
  return (now() - start) / calls;
}
