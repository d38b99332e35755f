// The functions of libtensorflow that the extension calls, as in `tf.TF_NewStatus()`.
// Python finds them, so building needs neither the library nor its headers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../genop_runtime/_binding/c/api.h"

struct TF_TString { char opaque[24]; };
enum { TF_STRING = 7, TF_RESOURCE = 20, TF_VARIANT = 21, TF_ALIGNMENT = 64 };

#define FUNCTIONS(X) \
  X(TF_NewStatus) X(TF_GetCode) X(TF_DeleteStatus) \
  X(TF_AllocateTensor) X(TF_NewTensor) X(TF_DeleteTensor) \
  X(TF_NumDims) X(TF_Dim) X(TF_TensorByteSize) X(TF_TensorData) \
  X(TF_StringInit) X(TF_StringCopy) X(TF_StringDealloc) \
  X(TF_StringGetDataPointer) X(TF_StringGetSize) \
  X(TF_GraphOperationByName) X(TF_NewOperation) X(TF_FinishOperation) \
  X(TF_AddInput) X(TF_SetAttrValueProto) \
  X(TF_SessionRun) X(TF_SessionPRun) \
  X(TFE_OpReset) X(TFE_Execute) X(TFE_OpGetFlatInputCount) \
  X(TFE_OpSetAttrValueProto) X(TFE_OpAddInput) \
  X(TFE_NewTensorHandle) X(TFE_DeleteTensorHandle) \
  X(TFE_TensorHandleDataType) X(TFE_TensorHandleResolve)

#define AS_FUNCTION(name) __typeof__(name)* name;
extern struct Functions { FUNCTIONS(AS_FUNCTION) } tf;
