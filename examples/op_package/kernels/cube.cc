#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

namespace tf = tensorflow;

REGISTER_OP("Cube")
    .Input("x: T")
    .Output("y: T")
    .Attr("T: {float, double}")
    .Attr("scale: float = 1.0")
    .SetShapeFn(tf::shape_inference::UnchangedShape)
    .Doc(R"(
Computes `scale * x ** 3` for each element.

x: The tensor to cube.
scale: A factor for the result.
y: A tensor with the shape of `x`.
)");

template <typename T>
struct Cube : tf::OpKernel {
  explicit Cube(tf::OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr("scale", &scale));
  }

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& x = context->input(0);
    tf::Tensor* y;
    OP_REQUIRES_OK(context, context->allocate_output(0, x.shape(), &y));
    y->flat<T>() = x.flat<T>().cube() * T(scale);
  }

  float scale;
};

REGISTER_KERNEL_BUILDER(Name("Cube").Device("CPU").TypeConstraint<float>("T"),
                        Cube<float>);
REGISTER_KERNEL_BUILDER(Name("Cube").Device("CPU").TypeConstraint<double>("T"),
                        Cube<double>);
