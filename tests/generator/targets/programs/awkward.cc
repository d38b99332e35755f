// Ops whose names trip the wrappers that TensorFlow generates.
// With UNCOMPILABLE, one more makes the whole library's wrappers invalid Python.
// With HIDES_..., one op's wrapper hides a name that the others need.
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

struct Forward : tf::OpKernel {
  using OpKernel::OpKernel;
  void Compute(tf::OpKernelContext* context) override {
    for (int i = 0; i < num_outputs(); ++i) context->set_output(i, context->input(i));
  }
};

#define FORWARD(name) \
  REGISTER_KERNEL_BUILDER(Name(name).Device("CPU"), Forward); \
  REGISTER_OP(name)

#ifdef UNCOMPILABLE
FORWARD("Named").Input("x: T").Output("y: T").Attr("T: type").Attr("name: string = ''");
FORWARD("Context").Input("ctx: int64").Output("y: int64");
FORWARD("Waits").Input("async: float").Output("y: float").Attr("None: int = 1");
FORWARD("Quoted").Input("x: float").Output("y: float").Doc("Has \"\"\" in it.");
FORWARD("Pair").Input("a: T").Input("b: T").Output("in: T").Output("count: T")
    .Attr("T: type");
FORWARD("Everything").Input("xs: N * T").Input("rest: Types")
    .Output("ys: N * T").Output("others: Types")
    .Attr("N: int").Attr("T: type").Attr("Types: list(type)")
    .Attr("s: list(string) = ['a']").Attr("f: float = 0.5").Attr("b: bool = true")
    .Attr("shape: shape = { unknown_rank: true }").Attr("kind: type = DT_HALF")
    .Attr("t: tensor = { dtype: DT_INT32 tensor_shape {} int_val: 5 }")
    .Attr("i: list(int) = []");
#elif defined(HIDES_A_TYPE)
FORWARD("List").Input("x: float").Output("y: float");
FORWARD("Later").Input("xs: N * float").Output("y: float").Attr("N: int");
#elif defined(HIDES_A_BUILTIN)
FORWARD("Len").Input("x: float").Output("y: float");
FORWARD("Neighbour").Input("xs: N * float").Output("y: float").Attr("N: int");
#else
FORWARD("Verbose").Input("x: float").Output("y: float").Attr("print: bool = false");
FORWARD("Local").Input("tld: float").Output("y: float");
FORWARD("Lists").Input("list: N * float").Input("len: float").Output("ys: N * float")
    .Attr("N: int");
FORWARD("Keywords").Input("lambda: float").Input("print: float").Input("scope: float")
    .Output("y: float");
FORWARD("Space>Abs").Input("x: float").Output("y: float");
FORWARD("Filter").Input("x: float").Output("y: float");
FORWARD("Tensors").Input("x: float").Output("y: float")
    .Attr("t: tensor = { dtype: DT_INT32 tensor_shape {} int_val: 5 }");
#endif
