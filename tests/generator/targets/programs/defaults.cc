// An op whose default shape has a known rank, and one with a ref output.
#include "tensorflow/core/framework/op.h"

REGISTER_OP("Late").Input("x: float").Output("y: float").Attr("shape: shape = {}");
REGISTER_OP("RefLate").Output("y: Ref(float)");
