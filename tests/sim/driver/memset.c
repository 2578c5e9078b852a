/* Every form of memset. None of them makes the host wait. */
#include "driver/work.h"

static CUresult fill(CUstream stream, CUdeviceptr to, size_t pitch, unsigned value,
                     unsigned element_bytes, size_t width, size_t height)
{
    TRY(stream_open(stream, &stream));
    CUDA_MEMSET_NODE_PARAMS parameters = {to, pitch, value, element_bytes, width, height};
    return work_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = parameters});
}

TWINS(cuMemsetD8, _v2, _ptds, 3020, CONTEXT, (CUdeviceptr to, unsigned char value, size_t count),
      fill(NULL, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD8Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, unsigned char value, size_t count, CUstream stream),
      fill(stream, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD2D8, _v2, _ptds, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height),
      fill(NULL, to, pitch, value, sizeof value, width, height))
TWINS(cuMemsetD2D8Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
       CUstream stream),
      fill(stream, to, pitch, value, sizeof value, width, height))
TWINS(cuMemsetD16, _v2, _ptds, 3020, CONTEXT, (CUdeviceptr to, unsigned short value, size_t count),
      fill(NULL, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD16Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, unsigned short value, size_t count, CUstream stream),
      fill(stream, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD2D16, _v2, _ptds, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height),
      fill(NULL, to, pitch, value, sizeof value, width, height))
TWINS(cuMemsetD2D16Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
       CUstream stream),
      fill(stream, to, pitch, value, sizeof value, width, height))
TWINS(cuMemsetD32, _v2, _ptds, 3020, CONTEXT, (CUdeviceptr to, unsigned value, size_t count),
      fill(NULL, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD32Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, unsigned value, size_t count, CUstream stream),
      fill(stream, to, 0, value, sizeof value, count, 1))
TWINS(cuMemsetD2D32, _v2, _ptds, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height),
      fill(NULL, to, pitch, value, sizeof value, width, height))
TWINS(cuMemsetD2D32Async, , _ptsz, 3020, CONTEXT,
      (CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height, CUstream stream),
      fill(stream, to, pitch, value, sizeof value, width, height))

/* PyTorch insists on finding this. */
TWINS(cuStreamWriteValue32, _v2, _ptsz, 11070, INITIALIZED,
      (CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags),
      CUDA_ERROR_NOT_SUPPORTED)
