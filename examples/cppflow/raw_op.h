// One eager call of an op with one output. A failed step throws.
class raw_op {
 public:
  explicit raw_op(const char* type)
      : op_(TFE_NewOp(context::get_context(), type, status()), TFE_DeleteOp) {
    checked();
  }

  raw_op& input(const tensor& value) {
    TFE_OpAddInput(op_.get(), value.get_eager_handle().get(), status());
    return checked();
  }
  raw_op& input(const std::vector<tensor>& values) {
    std::vector<TFE_TensorHandle*> handles;
    for (const auto& value : values) handles.push_back(value.get_eager_handle().get());
    TFE_OpAddInputList(op_.get(), handles.data(), count(values), status());
    return checked();
  }

  raw_op& attr(const char* name, bool value) {
    TFE_OpSetAttrBool(op_.get(), name, value);
    return *this;
  }
  raw_op& attr(const char* name, int64_t value) {
    TFE_OpSetAttrInt(op_.get(), name, value);
    return *this;
  }
  raw_op& attr(const char* name, float value) {
    TFE_OpSetAttrFloat(op_.get(), name, value);
    return *this;
  }
  raw_op& attr(const char* name, datatype value) {
    TFE_OpSetAttrType(op_.get(), name, value);
    return *this;
  }
  raw_op& attr(const char* name, const std::string& value) {
    TFE_OpSetAttrString(op_.get(), name, value.data(), value.size());
    return *this;
  }
  raw_op& attr(const char* name, const tensor& value) {
    TFE_OpSetAttrTensor(op_.get(), name, value.get_tensor().get(), status());
    return checked();
  }
  raw_op& shape(const char* name, const std::vector<int64_t>& sizes) {
    TFE_OpSetAttrShape(op_.get(), name, sizes.data(), count(sizes), status());
    return checked();
  }

  raw_op& attr(const char* name, const std::vector<bool>& values) {
    std::vector<unsigned char> bytes(values.begin(), values.end());
    TFE_OpSetAttrBoolList(op_.get(), name, bytes.data(), count(values));
    return *this;
  }
  raw_op& attr(const char* name, const std::vector<int64_t>& values) {
    TFE_OpSetAttrIntList(op_.get(), name, values.data(), count(values));
    return *this;
  }
  raw_op& attr(const char* name, const std::vector<float>& values) {
    TFE_OpSetAttrFloatList(op_.get(), name, values.data(), count(values));
    return *this;
  }
  raw_op& attr(const char* name, const std::vector<datatype>& values) {
    TFE_OpSetAttrTypeList(op_.get(), name, values.data(), count(values));
    return *this;
  }
  raw_op& attr(const char* name, const std::vector<std::string>& values) {
    std::vector<const void*> starts;
    std::vector<size_t> lengths;
    for (const auto& value : values) {
      starts.push_back(value.data());
      lengths.push_back(value.size());
    }
    TFE_OpSetAttrStringList(op_.get(), name, starts.data(), lengths.data(), count(values));
    return *this;
  }
  raw_op& shape(const char* name, const std::vector<std::vector<int64_t>>& shapes) {
    std::vector<const int64_t*> starts;
    std::vector<int> ranks;
    for (const auto& sizes : shapes) {
      starts.push_back(sizes.data());
      ranks.push_back(count(sizes));
    }
    TFE_OpSetAttrShapeList(op_.get(), name, starts.data(), ranks.data(), count(shapes), status());
    return checked();
  }

  tensor execute() {
    TFE_TensorHandle* output = nullptr;
    int outputs = 1;
    TFE_Execute(op_.get(), &output, &outputs, status());
    checked();
    if (!output) throw std::runtime_error("The op gave an empty list.");
    return tensor(output);
  }

 private:
  static TF_Status* status() { return context::get_status(); }

  template <typename T>
  static int count(const std::vector<T>& values) {
    return static_cast<int>(values.size());
  }

  raw_op& checked() {
    status_check(status());
    return *this;
  }

  std::unique_ptr<TFE_Op, decltype(&TFE_DeleteOp)> op_;
};
