// Reading checkpoints, from c_api_experimental.h.

typedef struct TF_CheckpointReader TF_CheckpointReader;

TF_CheckpointReader* TF_NewCheckpointReader(const char*, TF_Status*);
void TF_DeleteCheckpointReader(TF_CheckpointReader*);
int TF_CheckpointReaderSize(TF_CheckpointReader*);
const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader*, int);
TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader*, const char*);
int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader*, const char*);
void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader*, const char*, int64_t*, int, TF_Status*);
TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader*, const char*, TF_Status*);
