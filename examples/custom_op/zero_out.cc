#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

REGISTER_OP("ZeroOut")
    .Input("values: T")
    .Output("zeroed: T")
    .Attr("T: {float, int32}")
    .Attr("keep: int >= 0 = 1")
    .SetShapeFn(tf::shape_inference::UnchangedShape)
    .Doc(R"(
Zeroes all but the first elements of a tensor.

values: The tensor to read.
keep: How many leading elements survive.
zeroed: A tensor with the shape of `values`.
)");

template <typename T>
struct ZeroOut : tf::OpKernel {
  explicit ZeroOut(tf::OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("keep", &keep));
  }

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& values = context->input(0);
    tf::Tensor* zeroed;
    OP_REQUIRES_OK(context, context->allocate_output(0, values.shape(), &zeroed));
    for (int64_t i = 0; i < values.NumElements(); ++i) {
      zeroed->flat<T>()(i) = i < keep ? values.flat<T>()(i) : T(0);
    }
  }

  int64_t keep;
};

REGISTER_KERNEL_BUILDER(Name("ZeroOut").Device("CPU").TypeConstraint<float>("T"),
                        ZeroOut<float>);
REGISTER_KERNEL_BUILDER(Name("ZeroOut").Device("CPU").TypeConstraint<int32_t>("T"),
                        ZeroOut<int32_t>);
