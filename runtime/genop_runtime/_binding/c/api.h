// The part of libtensorflow's C API that the runtime calls.
// `make bindings` compiles it to declarations.py, so that no process has to parse C.

typedef int TF_Code;
typedef int TF_DataType;

typedef struct TF_DeviceList TF_DeviceList;
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;
typedef struct TF_Graph TF_Graph;
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;
typedef struct TF_Library TF_Library;
typedef struct TF_Operation TF_Operation;
typedef struct TF_OperationDescription TF_OperationDescription;
typedef struct TF_Server TF_Server;
typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef struct TF_Session TF_Session;
typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Status TF_Status;
typedef struct TF_Tensor TF_Tensor;
typedef struct TFE_Context TFE_Context;
typedef struct TFE_ContextOptions TFE_ContextOptions;
typedef struct TFE_Op TFE_Op;
typedef struct TFE_TensorHandle TFE_TensorHandle;

typedef struct { const void* data; size_t length; void (*data_deallocator)(void*, size_t); } TF_Buffer;
typedef struct { TF_Operation* oper; int index; } TF_Input;
typedef struct { TF_Operation* oper; int index; } TF_Output;

// Statuses and buffers
const char* TF_Version(void);
TF_Status* TF_NewStatus(void);
void TF_DeleteStatus(TF_Status*);
TF_Code TF_GetCode(const TF_Status*);
const char* TF_Message(const TF_Status*);
TF_Buffer* TF_NewBuffer(void);
TF_Buffer* TF_NewBufferFromString(const void*, size_t);
void TF_DeleteBuffer(TF_Buffer*);

// The registry
TF_Buffer* TF_GetAllOpList(void);
TF_Buffer* TF_GetRegisteredKernelsForOp(const char*, TF_Status*);
void TF_GraphGetOpDef(TF_Graph*, const char*, TF_Buffer*, TF_Status*);
int TF_OpIsStateful(const char*, TF_Status*);
TF_Library* TF_LoadLibrary(const char*, TF_Status*);
TF_Buffer TF_GetOpList(TF_Library*);

// Tensors
TF_Tensor* TF_AllocateTensor(TF_DataType, const int64_t*, int, size_t);
void TF_TensorFromProto(const TF_Buffer*, TF_Tensor*, TF_Status*);
TF_Tensor* TF_TensorMaybeMove(TF_Tensor*);
void TF_DeleteTensor(TF_Tensor*);
int TF_NumDims(const TF_Tensor*);
int64_t TF_Dim(const TF_Tensor*, int);
void* TF_TensorData(const TF_Tensor*);

// Building graphs
TF_Graph* TF_NewGraph(void);
void TF_DeleteGraph(TF_Graph*);
void TF_SetRequireShapeInferenceFns(TF_Graph*, bool);
TF_OperationDescription* TF_NewOperation(TF_Graph*, const char*, const char*);
void TF_SetDevice(TF_OperationDescription*, const char*);
void TF_AddInput(TF_OperationDescription*, TF_Output);
void TF_AddInputList(TF_OperationDescription*, const TF_Output*, int);
void TF_AddControlInput(TF_OperationDescription*, TF_Operation*);
void TF_ColocateWith(TF_OperationDescription*, TF_Operation*);
void TF_SetAttrValueProto(TF_OperationDescription*, const char*, const void*, size_t, TF_Status*);
void TF_SetAttrBool(TF_OperationDescription*, const char*, unsigned char);
TF_Operation* TF_FinishOperation(TF_OperationDescription*, TF_Status*);
void TF_AddOperationControlInput(TF_Graph*, TF_Operation*, TF_Operation*);
void TF_GraphSetTensorShape(TF_Graph*, TF_Output, const int64_t*, int, TF_Status*);
TF_Buffer* TF_GetHandleShapeAndType(TF_Graph*, TF_Output);
void TF_SetHandleShapeAndType(TF_Graph*, TF_Output, const void*, size_t, TF_Status*);
void TF_AddGradientsWithPrefix(TF_Graph*, const char*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status*, TF_Output*);

// Reading graphs
TF_Operation* TF_GraphOperationByName(TF_Graph*, const char*);
TF_Operation* TF_GraphNextOperation(TF_Graph*, size_t*);
void TF_GraphToGraphDef(TF_Graph*, TF_Buffer*, TF_Status*);
int TF_GraphGetTensorNumDims(TF_Graph*, TF_Output, TF_Status*);
void TF_GraphGetTensorShape(TF_Graph*, TF_Output, int64_t*, int, TF_Status*);
const char* TF_OperationName(TF_Operation*);
const char* TF_OperationOpType(TF_Operation*);
const char* TF_OperationDevice(TF_Operation*);
int TF_OperationNumInputs(TF_Operation*);
TF_Output TF_OperationInput(TF_Input);
int TF_OperationInputListLength(TF_Operation*, const char*, TF_Status*);
int TF_OperationNumOutputs(TF_Operation*);
TF_DataType TF_OperationOutputType(TF_Output);
int TF_OperationOutputListLength(TF_Operation*, const char*, TF_Status*);
int TF_OperationOutputNumConsumers(TF_Output);
int TF_OperationOutputConsumers(TF_Output, TF_Input*, int);
int TF_OperationNumControlInputs(TF_Operation*);
int TF_OperationGetControlInputs(TF_Operation*, TF_Operation**, int);
int TF_OperationNumControlOutputs(TF_Operation*);
int TF_OperationGetControlOutputs(TF_Operation*, TF_Operation**, int);
void TF_OperationToNodeDef(TF_Operation*, TF_Buffer*, TF_Status*);

// Importing GraphDefs
TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions*);
void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions*, const char*);
void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions*, const char*, int, TF_Output);
void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions*, const char*, TF_Operation*);
void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions*, TF_Operation*);
void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions*, const char*, int);
void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions*, const char*);
TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph*, const TF_Buffer*, const TF_ImportGraphDefOptions*, TF_Status*);
void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults*, int*, TF_Output**);
void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults*, int*, TF_Operation***);
void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults*);

// Functions
TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph*, const char*, unsigned char, int, const TF_Operation* const*, int, const TF_Output*, int, const TF_Output*, const char* const*, int, const TF_Operation* const*, const char* const*, const TF_FunctionOptions*, const char*, TF_Status*);
const char* TF_FunctionName(TF_Function*);
void TF_FunctionToFunctionDef(TF_Function*, TF_Buffer*, TF_Status*);
TF_Function* TF_FunctionImportFunctionDef(const void*, size_t, TF_Status*);
int TF_GraphNumFunctions(TF_Graph*);
int TF_GraphGetFunctions(TF_Graph*, TF_Function**, int, TF_Status*);
void TF_GraphCopyFunction(TF_Graph*, const TF_Function*, const TF_Function*, TF_Status*);
void TF_DeleteFunction(TF_Function*);

// Sessions
void TF_SetXlaMinClusterSize(int);
TF_SessionOptions* TF_NewSessionOptions(void);
void TF_SetTarget(TF_SessionOptions*, const char*);
void TF_SetConfig(TF_SessionOptions*, const void*, size_t, TF_Status*);
void TF_DeleteSessionOptions(TF_SessionOptions*);
TF_Session* TF_NewSession(TF_Graph*, const TF_SessionOptions*, TF_Status*);
void TF_ExtendSession(TF_Session*, TF_Status*);
void TF_CloseSession(TF_Session*, TF_Status*);
void TF_DeleteSession(TF_Session*, TF_Status*);
void TF_SessionRun(TF_Session*, const TF_Buffer*, const TF_Output*, TF_Tensor* const*, int, const TF_Output*, TF_Tensor**, int, const TF_Operation* const*, int, TF_Buffer*, TF_Status*);
void TF_SessionPRunSetup(TF_Session*, const TF_Output*, int, const TF_Output*, int, const TF_Operation* const*, int, const char**, TF_Status*);
void TF_SessionPRun(TF_Session*, const char*, const TF_Output*, TF_Tensor* const*, int, const TF_Output*, TF_Tensor**, int, const TF_Operation* const*, int, TF_Status*);
void TF_DeletePRunHandle(const char*);

// Devices and servers
TF_DeviceList* TF_SessionListDevices(TF_Session*, TF_Status*);
int TF_DeviceListCount(const TF_DeviceList*);
const char* TF_DeviceListName(const TF_DeviceList*, int, TF_Status*);
const char* TF_DeviceListType(const TF_DeviceList*, int, TF_Status*);
int64_t TF_DeviceListMemoryBytes(const TF_DeviceList*, int, TF_Status*);
void TF_DeleteDeviceList(TF_DeviceList*);
TF_Server* TF_NewServer(const void*, size_t, TF_Status*);
void TF_ServerStart(TF_Server*, TF_Status*);
const char* TF_ServerTarget(TF_Server*);
void TF_DeleteServer(TF_Server*);

// Eager execution
TFE_ContextOptions* TFE_NewContextOptions(void);
void TFE_ContextOptionsSetConfig(TFE_ContextOptions*, const void*, size_t, TF_Status*);
void TFE_DeleteContextOptions(TFE_ContextOptions*);
TFE_Context* TFE_NewContext(const TFE_ContextOptions*, TF_Status*);
void TFE_ContextSetRunEagerOpAsFunction(TFE_Context*, unsigned char, TF_Status*);
void TFE_ContextAddFunctionDef(TFE_Context*, const char*, size_t, TF_Status*);
TF_DeviceList* TFE_ContextListDevices(TFE_Context*, TF_Status*);
void TFE_ContextClearCaches(TFE_Context*);
void TFE_DeleteContext(TFE_Context*);
TFE_Op* TFE_NewOp(TFE_Context*, const char*, TF_Status*);
void TFE_OpReset(TFE_Op*, const char*, const char*, TF_Status*);
void TFE_OpAddInput(TFE_Op*, TFE_TensorHandle*, TF_Status*);
void TFE_OpSetAttrValueProto(const TFE_Op*, const char*, const void*, size_t, TF_Status*);
int TFE_OpGetFlatInputCount(const TFE_Op*, TF_Status*);
void TFE_OpSetCancellationManager(TFE_Op*, TFE_CancellationManager*, TF_Status*);
void TFE_Execute(TFE_Op*, TFE_TensorHandle**, int*, TF_Status*);
void TFE_DeleteOp(TFE_Op*);
TFE_CancellationManager* TFE_NewCancellationManager(void);
void TFE_CancellationManagerStartCancel(TFE_CancellationManager*);
void TFE_DeleteCancellationManager(TFE_CancellationManager*);
TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor*, TF_Status*);
TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType, void*, size_t, TF_Status*);
int64_t TFE_TensorHandleNumElements(TFE_TensorHandle*, TF_Status*);
TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle*);
int TFE_TensorHandleNumDims(TFE_TensorHandle*, TF_Status*);
int64_t TFE_TensorHandleDim(TFE_TensorHandle*, int, TF_Status*);
const char* TFE_TensorHandleDeviceName(TFE_TensorHandle*, TF_Status*);
TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle*, TF_Status*);
void TFE_DeleteTensorHandle(TFE_TensorHandle*);

// Called by the extension alone
typedef struct TF_TString TF_TString;
TF_Tensor* TF_NewTensor(TF_DataType, const int64_t*, int, void*, size_t, void (*)(void*, size_t, void*), void*);
size_t TF_TensorByteSize(const TF_Tensor*);
void TF_StringInit(TF_TString*);
void TF_StringCopy(TF_TString*, const char*, size_t);
const char* TF_StringGetDataPointer(const TF_TString*);
size_t TF_StringGetSize(const TF_TString*);
void TF_StringDealloc(TF_TString*);
