// Loads a SavedModel and calls it once on zeros: `first_result FOLDER SIZE...`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api.h"

static void check(const TF_Status* status) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "%s\n", TF_Message(status));
    exit(1);
  }
}

int main(int argc, char** argv) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  const char* tag = "serve";
  TF_Session* session = TF_LoadSessionFromSavedModel(
      TF_NewSessionOptions(), NULL, argv[1], &tag, 1, graph, NULL, status);
  check(status);

  int rank = argc - 2;
  int64_t dims[rank];
  size_t size = sizeof(float);
  for (int i = 0; i < rank; i++) size *= dims[i] = atoi(argv[i + 2]);
  TF_Tensor *zeros = TF_AllocateTensor(TF_FLOAT, dims, rank, size), *result;
  memset(TF_TensorData(zeros), 0, size);

  // The first signature that was saved. In a Keras export, it equals the default one.
  TF_Output x = {TF_GraphOperationByName(graph, "serve_x"), 0};
  if (!x.oper) x.oper = TF_GraphOperationByName(graph, "serving_default_x");
  TF_Output y = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_SessionRun(session, NULL, &x, &zeros, 1, &y, &result, 1, NULL, 0, NULL, status);
  check(status);
}
